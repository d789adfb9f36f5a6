#include "profiler/session/recording_output.h"

#include <unistd.h>

#include <utility>

#include "base/error.h"
#include "record/warn.h"
#include "trace/file/generations.h"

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
    held_ = {};
    if (failure_.empty()) Warn(status_.message() + ". The output will be incomplete.");
  }
}

template <typename Action>
bool RecordingOutput::Try(Action action) {
  try {
    action();
    return true;
  } catch (const Failure& failure) {
    if (std::exchange(failure_, failure.what()).empty())
      Warn(failure_ + ". The output will be incomplete, and goes on if that passes.");
    return false;
  }
}

void RecordingOutput::OpenFile(const std::string& path) {
  OutputFile next(path, access_);
  closed_in_child_.reset();
  closed_in_child_.emplace(*file_.emplace(std::move(next)).file());
}

void RecordingOutput::Open() {
  // A worker's file holds the same kind of data as the main output, which it stands beside.
  access_ = NoMoreThan(WithoutPid(path_, getpid()), access_);
  if (is_in_parts() && parts_.emplace(path_, "part").IsInUse()) {
    parts_.emplace(WithInfix(path_, std::to_string(getpid())), "part");
  }
  path_ = UnusedInThisRun(path_);
  OpenFile(parts_ ? parts_->NextPath() : path_);
  Retry();
  if (!held_end_.empty()) WriteProvisionalEnd(std::exchange(held_end_, {}));
}

void RecordingOutput::OpenQuietly() {
  Guard([this] { Open(); });
}

void RecordingOutput::Write(std::string_view bytes) {
  constexpr size_t kMaxHeldBytes = size_t{8} << 20;
  Guard([&] {
    if (file_ && held_.empty() && Try([&] { file_->Write(bytes); })) return;
    if (file_ && held_.size() > kMaxHeldBytes) throw Failure(failure_);
    held_ += bytes;
  });
}

void RecordingOutput::WriteProvisionalEnd(std::string_view bytes) {
  if (!file_) held_end_ = bytes;
  if (file_ && held_.empty() && status_.ok()) Try([&] { file_->WriteProvisionalEnd(bytes); });
}

bool RecordingOutput::Retry() {
  if (file_ && !held_.empty() && Try([this] { file_->Write(held_); })) held_ = {};
  return !file_ || held_.empty();
}

bool RecordingOutput::WriteForNow(const std::function<void()>& write) {
  const uint64_t before = size();
  write();
  const bool is_whole = std::exchange(held_, {}).empty() && status_.ok();
  file_->Rewind(before);
  return is_whole;
}

void RecordingOutput::Show() {
  is_shown_ = Try([this] { file_->Show(); });
}

void RecordingOutput::Hide() {
  if (std::exchange(is_shown_, false)) Guard([this] { file_->Hide(); });
}

void RecordingOutput::Settle() {
  Guard([this] {
    if (!Retry()) throw Failure(failure_);
  });
}

void RecordingOutput::Commit() {
  Settle();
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
  return is_in_parts() && file_ && status_.ok() && held_.empty() &&
         size() + unwritten_bytes + kChunkAndEndingBytes >= rotation_.part_bytes;
}

void RecordingOutput::NextPart() {
  Commit();
  Guard([&] { OpenFile(parts_->NextPath()); });
}

}  // namespace stint
