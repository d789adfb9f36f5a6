#include "cli/input/opened_input.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <optional>

#include "base/text/text.h"
#include "cli/output/progress_bar.h"
#include "import/chrome/trace_text.h"
#include "import/nsight/database.h"
#include "trace/file/file_format.h"
#include "trace/ring/ring_layout.h"
#include "trace/ring/ring_reader.h"

namespace stint {
namespace {

class WatchedInput final : public ByteInput {
 public:
  WatchedInput(const File& file, const std::string& name, bool shows_progress) : file_(file) {
    if (shows_progress) bar_.emplace(name, file.Size());
  }

  size_t Read(char* buffer, size_t size) override {
    const size_t count = file_.Read(buffer, size);
    if (bar_) bar_->Advance(count);
    return count;
  }

 private:
  const File& file_;
  std::optional<ProgressBar> bar_;
};

// A file with a damaged header is known by a block marker. An empty or cut file passes too, so
// that the reader can say what is wrong with it.
bool MayBeStintFile(PeekableInput& input) {
  constexpr size_t kSearchedBytes = size_t{1} << 20;
  return StartsWith(file::kMagic, input.Peek(file::kMagic.size()).substr(0, file::kMagic.size())) ||
         input.Peek(kSearchedBytes).find(file::kBlockMarker) != std::string_view::npos;
}

// What to say of a file that is often given by mistake. Empty for any other.
std::string_view KindNotRead(std::string_view start) {
  using std::string_view_literals::operator""sv;
  struct Signature {
    size_t offset;
    std::string_view bytes;
    std::string_view kind;
  };
  static constexpr std::string_view kUtf16 =
      "UTF-16 text. Convert it first, as with `iconv -f UTF-16 -t UTF-8`";
  static constexpr std::array<Signature, 11> kSignatures = {{
      {0, "PK\3\4", "a zip archive. Unpack it, and name the folder"},
      {257, "ustar\0"sv, "a tar archive. Unpack it, and name the folder"},
      {257, "ustar  \0"sv, "a tar archive. Unpack it, and name the folder"},
      {0, "7z\xBC\xAF", "a 7z archive. Unpack it, and name the folder"},
      {0, "\3757zXZ", "compressed with xz. Unpack it first"},
      {0, "BZh", "compressed with bzip2. Unpack it first"},
      {0, "NVIDIA Tegra Profiler Report",
       "a report of Nsight Systems in its own format. Give Stint the file that `nsys export "
       "--type sqlite` makes of it"},
      {0, "\xFF\xFE", kUtf16},
      {0, "\xFE\xFF", kUtf16},
      {0, "{\0"sv, kUtf16},
      {0, "[\0"sv, kUtf16},
  }};
  for (const auto& [offset, bytes, kind] : kSignatures) {
    if (start.size() > offset && StartsWith(start.substr(offset), bytes)) return kind;
  }
  // A message whose first field is number 1 starts with a newline, as JSON may, but is no text.
  const std::string_view head = start.substr(0, 256);
  const bool is_protobuf =
      StartsWith(head, "\n") &&
      head.find_first_of("\0\1\2\3\b\x10\x12\x18"sv) != std::string_view::npos &&
      start.find(file::kBlockMarker) == std::string_view::npos;
  return is_protobuf ? "a protobuf trace, such as Perfetto's .pftrace or XLA's .xplane.pb, which "
                       "Stint does not read. Give it Chrome JSON, as `traceconv json` writes"
                     : "";
}

}  // namespace

OpenedInput::OpenedInput(const std::string& path, bool shows_progress)
    : name_(NameOf(path)),
      file_(path == "-" ? "/dev/stdin" : path, O_RDONLY),
      bytes_(std::make_unique<PeekableInput>(
          std::make_unique<WatchedInput>(file_, name_, shows_progress))) {
  const PeekableInput* const raw = bytes_.get();
  bytes_ = Decompressed(std::move(bytes_), name_);
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (StartsWith(bytes_->Peek(kByteOrderMark.size()), kByteOrderMark))
    bytes_->Skip(kByteOrderMark.size());
  is_plain_ = bytes_.get() == raw && file_.Size() != 0;
  constexpr size_t kStartBytes = 4096;
  const std::string_view start = bytes_->Peek(kStartBytes);
  if (IsRingFile(start)) {
    kind_ = kRingFile;
  } else if (StartsWith(start, kSqliteMagic)) {
    kind_ = kDatabase;
  } else if (const std::string_view kind = KindNotRead(start); !kind.empty()) {
    throw Failure(fmt::format("{} is {}", name_, kind));
  } else if (LooksLikeJson(start) && start.find(file::kBlockMarker) == std::string_view::npos) {
    kind_ = kChromeTrace;
  } else if (!MayBeStintFile(*bytes_)) {
    throw Failure(fmt::format(
        "{} is not a .stint file, a ring file, a Chrome trace or an Nsight export", name_));
  }
}

}  // namespace stint
