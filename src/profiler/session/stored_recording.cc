#include "profiler/session/stored_recording.h"

#include <algorithm>
#include <string_view>

#include "trace/file/file_reader.h"

namespace stint {
namespace {

class PrefixThenTail final : public ByteInput {
 public:
  PrefixThenTail(const File* file, uint64_t size, std::string_view tail)
      : file_(file), size_(size), tail_(tail) {}

  size_t Read(char* buffer, size_t size) override {
    if (offset_ < size_) {
      const size_t count = file_->ReadAt(offset_, buffer, std::min(size, size_ - offset_));
      offset_ += count;
      if (count != 0) return count;
    }
    const size_t count = tail_.copy(buffer, size);
    tail_.remove_prefix(count);
    return count;
  }

 private:
  const File* file_;
  uint64_t size_;
  uint64_t offset_ = 0;
  std::string_view tail_;
};

}  // namespace

void StoredRecording::Replay(Sink& sink) const {
  PrefixThenTail input(file_.get(), size_, tail_);
  ReadStintFile(input, file_ ? file_->path() : "the recording", sink);
}

}  // namespace stint
