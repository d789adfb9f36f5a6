// The files of an export. They take their names only once it is whole, never those of its inputs,
// and are removed if they are destroyed before Commit(). Errors throw Failure.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/output_file.h"
#include "base/os/stream_io.h"
#include "cli/output/gzip_output.h"

namespace stint {

class WholeFile final : public ByteOutput {
 public:
  WholeFile(const std::string& path, const std::vector<std::string>& inputs);
  ~WholeFile() override;
  WholeFile(const WholeFile&) = delete;
  WholeFile& operator=(const WholeFile&) = delete;

  void Write(std::string_view bytes) override { file_.Write(bytes); }
  // Returns the path that was written, as OutputFile chose it.
  std::string Commit();

 private:
  OutputFile file_;
  bool is_committed_ = false;
};

// "run.json.gz" becomes run.split-0001.json.gz, run.split-0002.json.gz and so on.
class SplitFiles final : public PartedOutput {
 public:
  SplitFiles(std::string path, bool is_gzipped, std::vector<std::string> inputs);
  ~SplitFiles() override;
  SplitFiles(const SplitFiles&) = delete;
  SplitFiles& operator=(const SplitFiles&) = delete;

  void Write(std::string_view bytes) override;
  void NextPart() override;
  // It also removes the further parts of an older, longer export, which would pass for this one's.
  void Commit();

 private:
  std::string PathOf(size_t number) const;
  void OpenPart();
  void ClosePart();

  std::string path_;
  bool is_gzipped_;
  std::vector<std::string> inputs_;
  std::vector<std::string> staged_;  // Whole parts, under names of their own until Commit().
  std::optional<WholeFile> file_;
  std::optional<GzipOutput> gzip_;
};

}  // namespace stint
