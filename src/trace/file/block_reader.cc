#include "trace/file/block_reader.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "trace/file/file_format.h"

namespace stint {
namespace {

constexpr size_t kReadBytes = size_t{1} << 20;
constexpr size_t kFrameOffset = file::kBlockMarker.size() + 1 + sizeof(uint32_t);

bool IsKnown(uint32_t version) { return version >= 1 && version <= file::kVersion; }

// zstd checks a checksum that is there, but one flipped bit can say that there is none.
bool HasChecksum(std::string_view frame) { return frame.size() > 4 && (frame[4] & 4) != 0; }

}  // namespace

BlockReader::BlockReader(ByteInput& input, const std::string& name)
    : input_(input), decompressor_(ZSTD_createDCtx(), &ZSTD_freeDCtx) {
  if (!decompressor_) throw std::bad_alloc();
  CheckHeader(name);
}

void BlockReader::CheckHeader(const std::string& name) {
  const std::string_view start = Peek(kReadBytes);
  if (start.empty()) throw Failure(fmt::format("{} is empty", name));
  const bool has_magic =
      start.substr(0, file::kMagic.size()) == file::kMagic.substr(0, start.size());
  if (has_magic && start.size() < file::kHeaderBytes) {
    throw Failure(fmt::format("{} is cut off inside its header, and holds no events", name));
  }
  if (has_magic) {
    ByteReader header(start.substr(file::kMagic.size()));
    const auto version = header.Fixed<uint32_t>();
    const bool is_intact = header.Fixed<uint32_t>() == ~version;
    if (is_intact && IsKnown(version)) {
      begin_ += file::kHeaderBytes;
      return;
    }
    // A wrong complement is taken for damage if the version is absurd and the blocks are ours.
    const bool has_our_blocks = start.find(file::kBlockMarker) != std::string_view::npos;
    if (version > file::kVersion && (is_intact || version < 256 || !has_our_blocks)) {
      throw Failure(fmt::format(
          "{} has format version {}, and this Stint reads up to version {}: use a newer Stint",
          name, version, file::kVersion));
    }
  }
  // With a damaged header, Next() will pass over it to the first block.
  if (start.find(file::kBlockMarker) != std::string_view::npos) return;
  throw Failure(has_magic ? fmt::format("{} is damaged, and has no whole block", name)
                          : fmt::format("{} is not a .stint file", name));
}

std::string_view BlockReader::Peek(size_t size) {
  if (end_ - begin_ < size && !at_end_) {
    std::copy(buffer_.data() + begin_, buffer_.data() + end_, buffer_.data());
    end_ -= begin_;
    begin_ = 0;
    buffer_.resize(std::max({buffer_.size(), size, kReadBytes}));
    while (end_ < size && !at_end_) {
      const size_t count = input_.Read(buffer_.data() + end_, buffer_.size() - end_);
      end_ += count;
      at_end_ = count == 0;
    }
  }
  return {buffer_.data() + begin_, end_ - begin_};
}

std::optional<std::string_view> BlockReader::Next() {
  skipped_ = false;
  while (!Peek(1).empty()) {
    if (const std::optional<std::string_view> content = TryBlock()) return content;
    skipped_ = true;
    const std::string_view unread = Peek(1);
    begin_ += std::min(unread.find(file::kBlockMarker.front(), 1), unread.size());
  }
  return std::nullopt;
}

std::optional<std::string_view> BlockReader::TryBlock() {
  ByteReader prefix(Peek(kFrameOffset));
  if (end_ - begin_ < kFrameOffset) return std::nullopt;
  if (prefix.Bytes(file::kBlockMarker.size()) != file::kBlockMarker) return std::nullopt;
  version_ = prefix.Fixed<uint8_t>();
  const auto size = prefix.Fixed<uint32_t>();
  if (!IsKnown(version_) || size > file::kMaxBlockBytes) return std::nullopt;

  std::string_view frames = Peek(kFrameOffset + size).substr(kFrameOffset, size);
  if (frames.size() < size || frames.empty()) return std::nullopt;
  size_t filled = 0;
  while (!frames.empty()) {
    // zstd's error values are all larger than these limits.
    const size_t frame_size = ZSTD_findFrameCompressedSize(frames.data(), frames.size());
    const auto content_size = ZSTD_getFrameContentSize(frames.data(), frames.size());
    if (frame_size > frames.size() || content_size > file::kMaxBlockBytes - filled ||
        !HasChecksum(frames)) {
      return std::nullopt;
    }
    content_.resize(std::max<size_t>(content_.size(), filled + content_size));
    if (ZSTD_decompressDCtx(decompressor_.get(), content_.data() + filled, content_size,
                            frames.data(), frame_size) != content_size) {
      return std::nullopt;
    }
    filled += content_size;
    frames.remove_prefix(frame_size);
  }
  begin_ += kFrameOffset + size;
  return std::string_view(content_.data(), filled);
}

}  // namespace stint
