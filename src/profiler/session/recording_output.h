#pragma once

#include <cstdint>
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

// The file that a recording writes as it runs. A failure is logged once and remembered, and later
// writes are ignored, so that the recording and its host go on.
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

  void Commit();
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
  uint64_t size() const { return file_ ? file_->size() : 0; }

 private:
  template <typename Action>
  void Guard(Action action);
  void OpenFile(const std::string& path);

  std::string path_;
  const Access access_;
  const Rotation rotation_;
  std::optional<FileSeries> parts_;
  std::optional<OutputFile> file_;
  std::optional<ClosedInChild> closed_in_child_;
  std::string held_;
  std::string held_end_;
  Status status_;
};

}  // namespace stint
