#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/option_table.h"
#include "base/output_file.h"
#include "stint/status.h"

namespace stint {

// The file that a recording writes as it runs. A failure is logged once and remembered, and later
// writes are ignored, so that the recording and its host go on.
class RecordingOutput final : public ByteOutput {
 public:
  explicit RecordingOutput(std::string path);
  ~RecordingOutput() override;
  RecordingOutput(const RecordingOutput&) = delete;
  RecordingOutput& operator=(const RecordingOutput&) = delete;

  // Creates the file, or throws Failure.
  void Open();
  // The same, if it is yet to be tried, with a failure handled like any other.
  void OpenQuietly();
  // What is written before the file is open is held in memory.
  void Write(std::string_view bytes) override;
  void WriteProvisionalEnd(std::string_view bytes) override;

  void Commit();
  void Discard();

  // In the child of a fork: closes the parent's file. Async-signal-safe.
  static void CloseAfterFork() noexcept;

  OutputFormat format() const { return *FormatOfPath(path_); }
  const std::string& final_path() const { return file_->path(); }  // Once it is open.
  const Status& status() const { return status_; }
  std::shared_ptr<const File> file() const { return file_ ? file_->file() : nullptr; }
  uint64_t size() const { return file_ ? file_->size() : 0; }

 private:
  template <typename Action>
  void Guard(Action action);

  std::string path_;
  std::optional<OutputFile> file_;
  std::string held_;
  std::string held_end_;
  Status status_;
};

}  // namespace stint
