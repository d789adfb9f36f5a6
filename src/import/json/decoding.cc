#include "import/json/decoding.h"

#include <fmt/core.h>
#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <new>
#include <utility>

#include "base/error.h"
#include "base/text/text.h"

namespace stint {
namespace {

constexpr size_t kEncodedBytes = size_t{128} << 10;
constexpr std::string_view kGzipMagic = "\x1F\x8B";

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

class Utf16Input final : public ByteInput {
 public:
  Utf16Input(std::unique_ptr<PeekableInput> input, const char* encoding, std::string name)
      : input_(std::move(input)),
        name_(std::move(name)),
        converter_(iconv_open("UTF-8", encoding)) {
    if (reinterpret_cast<intptr_t>(converter_) == -1) {
      throw Failure(fmt::format("{} is UTF-16, which this system cannot convert", name_));
    }
  }
  ~Utf16Input() override { iconv_close(converter_); }
  Utf16Input(const Utf16Input&) = delete;
  Utf16Input& operator=(const Utf16Input&) = delete;

  size_t Read(char* buffer, size_t size) override {
    if (unread_.empty()) Convert();
    const size_t count = unread_.copy(buffer, size);
    unread_.remove_prefix(count);
    return count;
  }

  bool IsCutShort() const override { return has_half_a_character_ || input_->IsCutShort(); }

 private:
  void Convert() {
    constexpr size_t kLongestCharacter = 4;
    const std::string_view bytes = input_->Peek(kLongestCharacter);
    char* from = const_cast<char*>(bytes.data());
    size_t left = bytes.size();
    char* to = text_.data();
    size_t room = text_.size();
    const bool has_stopped = iconv(converter_, &from, &left, &to, &room) == static_cast<size_t>(-1);
    if (has_stopped && errno == EILSEQ) {
      throw Failure(
          fmt::format("{}: byte {} is not valid UTF-16", name_, offset_ + bytes.size() - left + 1));
    }
    input_->Skip(bytes.size() - left);
    offset_ += bytes.size() - left;
    unread_ = {text_.data(), text_.size() - room};
    has_half_a_character_ = unread_.empty() && left != 0;
  }

  std::unique_ptr<PeekableInput> input_;
  std::string name_;
  iconv_t converter_;
  std::string text_ = std::string(kEncodedBytes, '\0');
  std::string_view unread_;
  uint64_t offset_ = 0;
  bool has_half_a_character_ = false;
};

// Without a mark, JSON's first character shows the order, since it is ASCII.
const char* Utf16OrderOf(std::string_view start) {
  if (start.size() < 2) return nullptr;
  const auto opens_json = [](char first) {
    return std::string_view("{[ \t\r\n").find(first) != std::string_view::npos;
  };
  if (StartsWith(start, "\xFF\xFE") || (opens_json(start[0]) && start[1] == 0)) return "UTF-16LE";
  if (StartsWith(start, "\xFE\xFF") || (start[0] == 0 && opens_json(start[1]))) return "UTF-16BE";
  return nullptr;
}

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
    buffer_.resize(std::max(buffer_.size(), end + kEncodedBytes + 1));
    count = input_->Read(&buffer_[end], kEncodedBytes);
  }
  buffer_[end] = '\0';
  return peeked_ = {buffer_.data(), end};
}

std::unique_ptr<PeekableInput> Gunzipped(std::unique_ptr<PeekableInput> input,
                                         const std::string& name) {
  if (!StartsWith(input->Peek(kGzipMagic.size()), kGzipMagic)) return input;
  return std::make_unique<PeekableInput>(std::make_unique<GzipInput>(std::move(input), name));
}

std::unique_ptr<PeekableInput> AsUtf8(std::unique_ptr<PeekableInput> input,
                                      const std::string& name) {
  if (const char* const order = Utf16OrderOf(input->Peek(2))) {
    input = std::make_unique<PeekableInput>(
        std::make_unique<Utf16Input>(std::move(input), order, name));
  }
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  if (StartsWith(input->Peek(kMark.size()), kMark)) input->Skip(kMark.size());
  return input;
}

}  // namespace stint
