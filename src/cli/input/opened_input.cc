#include "cli/input/opened_input.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <optional>

#include "base/text/text.h"
#include "cli/output/progress_bar.h"
#include "import/chrome/trace_text.h"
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

}  // namespace

OpenedInput::OpenedInput(const std::string& path, bool shows_progress)
    : name_(NameOf(path)),
      file_(path == "-" ? "/dev/stdin" : path, O_RDONLY),
      bytes_(std::make_unique<PeekableInput>(
          std::make_unique<WatchedInput>(file_, name_, shows_progress))) {
  const PeekableInput* const raw = bytes_.get();
  bytes_ = AsUtf8(Gunzipped(std::move(bytes_), name_), name_);
  is_plain_ = bytes_.get() == raw && file_.Size() != 0;
  constexpr size_t kStartBytes = 4096;
  const std::string_view start = bytes_->Peek(kStartBytes);
  if (IsRingFile(start)) {
    kind_ = kRingFile;
  } else if (LooksLikeJson(start) && start.find(file::kBlockMarker) == std::string_view::npos) {
    kind_ = kChromeTrace;
  } else if (!MayBeStintFile(*bytes_)) {
    throw Failure(fmt::format("{} is not a .stint file, a ring file or a Chrome trace", name_));
  }
}

}  // namespace stint
