#include "import/json/decoding.h"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <utility>

#include "base/error.h"
#include "base/text/text.h"

namespace stint {
namespace {

constexpr size_t kEncodedBytes = size_t{128} << 10;

class GzipInput final : public ByteInput {
 public:
  GzipInput(std::unique_ptr<PeekableInput> input, std::string name)
      : input_(std::move(input)), name_(std::move(name)) {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
  }
  ~GzipInput() override { inflateEnd(&stream_); }
  GzipInput(const GzipInput&) = delete;
  GzipInput& operator=(const GzipInput&) = delete;

  size_t Read(char* buffer, size_t size) override {
    const auto room = static_cast<uInt>(std::min<size_t>(size, UINT32_MAX));
    stream_.next_out = reinterpret_cast<Bytef*>(buffer);
    stream_.avail_out = room;
    while (stream_.avail_out == room && Inflate()) {
    }
    return room - stream_.avail_out;
  }

  bool IsCutShort() const override { return is_inside_member_; }

 private:
  // False at the end of the input.
  bool Inflate() {
    std::string_view bytes = input_->Peek(1);
    if (!is_inside_member_) {
      // Tapes and some archivers pad with zeros.
      const size_t padding = std::min(bytes.find_first_not_of('\0'), bytes.size());
      if (padding != 0 || bytes.empty()) return Consume(padding) != 0;
      inflateReset(&stream_);
    }
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream_.avail_in = static_cast<uInt>(bytes.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    Consume(bytes.size() - stream_.avail_in);
    is_inside_member_ = status != Z_STREAM_END;
    if (status == Z_OK || status == Z_STREAM_END) return true;
    if (status == Z_BUF_ERROR) return false;
    throw Failure(fmt::format("{}: the gzip data is damaged before byte {}: {}", name_, offset_,
                              stream_.msg == nullptr ? zError(status) : stream_.msg));
  }

  size_t Consume(size_t size) {
    input_->Skip(size);
    offset_ += size;
    return size;
  }

  std::unique_ptr<PeekableInput> input_;
  std::string name_;
  z_stream stream_{};
  uint64_t offset_ = 0;
  bool is_inside_member_ = false;
};

class ZstdInput final : public ByteInput {
 public:
  ZstdInput(std::unique_ptr<PeekableInput> input, std::string name)
      : input_(std::move(input)), name_(std::move(name)) {
    if (!context_) throw std::bad_alloc();
  }

  size_t Read(char* buffer, size_t size) override {
    ZSTD_outBuffer out{};
    out.dst = buffer;
    out.size = size;
    for (bool has_input = true; out.pos == 0 && has_input;) {
      const std::string_view bytes = input_->Peek(1);
      has_input = !bytes.empty();
      if (!has_input && !is_inside_frame_) break;
      ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
      const size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
      if (ZSTD_isError(status) != 0) {
        throw Failure(
            fmt::format("{}: the zstd data cannot be read: {}", name_, ZSTD_getErrorName(status)));
      }
      input_->Skip(in.pos);
      is_inside_frame_ = status != 0;
    }
    return out.pos;
  }

  bool IsCutShort() const override { return is_inside_frame_; }

 private:
  std::unique_ptr<PeekableInput> input_;
  std::string name_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  bool is_inside_frame_ = false;
};

}  // namespace

size_t PeekableInput::Read(char* buffer, size_t size) {
  if (peeked_.empty()) return input_->Read(buffer, size);
  const size_t count = peeked_.copy(buffer, size);
  Skip(count);
  return count;
}

std::string_view PeekableInput::Peek(size_t size) {
  if (peeked_.size() >= size) return peeked_;
  size_t end = peeked_.size();
  std::char_traits<char>::move(buffer_.data(), peeked_.data(), end);
  for (size_t count = 1; count != 0 && end < size; end += count) {
    buffer_.resize(std::max(buffer_.size(), end + kEncodedBytes + kReadAheadBytes));
    count = input_->Read(&buffer_[end], kEncodedBytes);
  }
  buffer_[end] = '\0';
  return peeked_ = {buffer_.data(), end};
}

std::unique_ptr<PeekableInput> Decompressed(std::unique_ptr<PeekableInput> input,
                                            const std::string& name) {
  const std::string_view start = input->Peek(4);
  if (StartsWith(start, "\x1F\x8B")) {
    return std::make_unique<PeekableInput>(std::make_unique<GzipInput>(std::move(input), name));
  }
  // pzstd starts with a skippable frame.
  if (StartsWith(start, "\x28\xB5\x2F\xFD") || StartsWith(start, "\x50\x2A\x4D\x18")) {
    return std::make_unique<PeekableInput>(std::make_unique<ZstdInput>(std::move(input), name));
  }
  return input;
}

}  // namespace stint
