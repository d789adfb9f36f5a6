#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/os/closed_in_child.h"
#include "base/os/file_series.h"
#include "base/os/output_file.h"
#include "options/option_table.h"
#include "options/plan.h"
#include "stint/status.h"

namespace stint {

// The file that a recording writes as it runs. A failure is logged once, and the host goes on.
// What could not be written is held and tried again. Past a limit, or at the commit, it is given
// up.
class RecordingOutput final : public ByteOutput {
 public:
  RecordingOutput(std::string path, Access access, Rotation rotation);
  ~RecordingOutput() override;
  RecordingOutput(const RecordingOutput&) = delete;
  RecordingOutput& operator=(const RecordingOutput&) = delete;

  // Creates the file, or throws Failure.
  void Open();
  // The same, with a failure handled like any other.
  void OpenQuietly();
  // What is written before the file is open is held in memory.
  void Write(std::string_view bytes) override;
  void WriteProvisionalEnd(std::string_view bytes) override;

  // Tries again what has failed, and returns whether all is written or given up.
  bool Retry();
  // The same for the last time: what fails now is its status.
  void Settle();
  // What `write` writes stays only until the next write. Returns whether it has all been written.
  bool WriteForNow(const std::function<void()>& write);

  void Commit();
  // Gives it its name for now, and takes that back.
  void Show();
  void Hide();
  void Discard();

  bool is_in_parts() const { return rotation_.part_bytes != 0; }
  // Whether the part should end, with this much yet to come.
  bool IsPartFull(size_t unwritten_bytes) const;
  // Commits this part, removes the oldest and opens the next.
  void NextPart();

  OutputFormat format() const { return *FormatOfPath(path_); }
  const std::string& final_path() const { return file_->path(); }  // Once it is open.
  const Status& status() const { return status_; }
  std::shared_ptr<const File> file() const { return file_ ? file_->file() : nullptr; }
  const std::string& held() const { return held_; }  // It follows the file's size() bytes.
  uint64_t size() const { return file_ ? file_->size() : 0; }

 private:
  template <typename Action>
  void Guard(Action action);
  template <typename Action>
  bool Try(Action action);
  void OpenFile(const std::string& path);

  std::string path_;
  Access access_;
  const Rotation rotation_;
  std::optional<FileSeries> parts_;
  std::optional<OutputFile> file_;
  std::optional<ClosedInChild> closed_in_child_;
  std::string held_;
  std::string held_end_;
  std::string failure_;  // The latest that may pass.
  bool is_shown_ = false;
  Status status_;
};

}  // namespace stint
