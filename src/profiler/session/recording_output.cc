#include "profiler/session/recording_output.h"

#include <unistd.h>

#include <utility>

#include "base/error.h"
#include "record/warn.h"

namespace stint {

RecordingOutput::RecordingOutput(std::string path, Access access, Rotation rotation)
    : path_(std::move(path)), access_(access), rotation_(rotation) {}

RecordingOutput::~RecordingOutput() {
  if (file_) file_->file()->Unlock();  // A profile may keep the file open.
}

template <typename Action>
void RecordingOutput::Guard(Action action) {
  if (!status_.ok()) return;
  try {
    action();
  } catch (const Failure& failure) {
    status_ = Status(failure.what());
    Warn(status_.message() + ". The output will be incomplete.");
  }
}

void RecordingOutput::OpenFile(const std::string& path) {
  OutputFile next(path, access_);
  closed_in_child_.reset();
  closed_in_child_.emplace(*file_.emplace(std::move(next)).file());
}

void RecordingOutput::Open() {
  if (is_in_parts() && parts_.emplace(path_, "part").IsInUse()) {
    parts_.emplace(WithInfix(path_, std::to_string(getpid())), "part");
  }
  OpenFile(parts_ ? parts_->NextPath() : path_);
  Write(std::exchange(held_, {}));
  if (!held_end_.empty()) WriteProvisionalEnd(std::exchange(held_end_, {}));
}

void RecordingOutput::OpenQuietly() {
  Guard([this] { Open(); });
}

void RecordingOutput::Write(std::string_view bytes) {
  Guard([&] { file_ ? file_->Write(bytes) : static_cast<void>(held_ += bytes); });
}

void RecordingOutput::WriteProvisionalEnd(std::string_view bytes) {
  Guard([&] { file_ ? file_->WriteProvisionalEnd(bytes) : static_cast<void>(held_end_ = bytes); });
}

void RecordingOutput::Commit() {
  Guard([&] {
    file_->Commit();
    if (parts_) parts_->Prune(rotation_.kept_parts);
  });
}

void RecordingOutput::Discard() {
  if (file_) file_->Discard();
}

bool RecordingOutput::IsPartFull(size_t unwritten_bytes) const {
  constexpr uint64_t kChunkAndEndingBytes = uint64_t{192} << 10;
  return is_in_parts() && file_ && status_.ok() &&
         size() + unwritten_bytes + kChunkAndEndingBytes >= rotation_.part_bytes;
}

void RecordingOutput::NextPart() {
  Commit();
  Guard([&] { OpenFile(parts_->NextPath()); });
}

}  // namespace stint
