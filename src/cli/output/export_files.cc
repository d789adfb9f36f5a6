#include "cli/output/export_files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/text/text.h"

namespace stint {
namespace {

// Opening an output renames any NAME.partial beside it, so such an input is in danger too.
std::string UnlessInput(const std::string& path, const std::vector<std::string>& inputs) {
  const std::string resolved = ResolveOutput(path);
  for (const std::string& input : inputs) {
    for (const std::string& taken : {resolved, resolved + ".partial"}) {
      std::error_code error;
      if (std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, taken, error)) {
        throw Failure(fmt::format("cannot write {}: that would replace the input, {}", path,
                                  input == "-" ? "which is on standard input" : input));
      }
    }
  }
  return path;
}

Access AccessOf(const std::vector<std::string>& inputs) {
  Access access = Access::kAnyone;
  for (const std::string& input : inputs)
    access = NoMoreThan(input == "-" ? "/dev/stdin" : input, access);
  return access;
}

}  // namespace

WholeFile::WholeFile(const std::string& path, const std::vector<std::string>& inputs)
    : file_(UnlessInput(path, inputs), AccessOf(inputs)) {}

WholeFile::~WholeFile() {
  if (!is_committed_) file_.Discard();
}

std::string WholeFile::Commit() {
  file_.Commit();
  is_committed_ = true;
  return file_.path();
}

SplitFiles::SplitFiles(std::string path, bool is_gzipped, std::vector<std::string> inputs)
    : path_(std::move(path)), is_gzipped_(is_gzipped), inputs_(std::move(inputs)) {
  OpenPart();
}

SplitFiles::~SplitFiles() {
  for (const std::string& staged : staged_) unlink(staged.c_str());
}

void SplitFiles::Write(std::string_view bytes) {
  gzip_ ? gzip_->Write(bytes) : file_->Write(bytes);
}

void SplitFiles::NextPart() {
  ClosePart();
  OpenPart();
}

void SplitFiles::Commit() {
  ClosePart();
  std::vector<std::string> stale;
  for (size_t number = staged_.size() + 1; access(PathOf(number).c_str(), F_OK) == 0; ++number) {
    stale.push_back(UnlessInput(PathOf(number), inputs_));
  }
  for (size_t i = 0; i < staged_.size(); ++i) {
    const std::string part = PathOf(i + 1);
    if (std::rename(staged_[i].c_str(), part.c_str()) != 0) {
      throw Failure(fmt::format("cannot rename {} to {}: {}", staged_[i], part, ErrnoText(errno)));
    }
  }
  staged_.clear();
  for (const std::string& part : stale) {
    if (unlink(part.c_str()) != 0) {
      throw Failure(fmt::format("cannot remove the older part {}: {}", part, ErrnoText(errno)));
    }
  }
}

std::string SplitFiles::PathOf(size_t number) const {
  const size_t end = path_.size() - (EndsWith(AsciiLower(path_), ".gz") ? 3 : 0);
  return WithInfix(path_.substr(0, end), fmt::format("split-{:04}", number)) + path_.substr(end);
}

void SplitFiles::OpenPart() {
  const std::string part = PathOf(staged_.size() + 1);
  std::vector<std::string> sources = inputs_;
  sources.push_back(part);  // It takes that one's place, so it may be no more readable.
  file_.emplace(fmt::format("{}.{}.new", UnlessInput(part, inputs_), getpid()), sources);
  if (is_gzipped_) gzip_.emplace(*file_);
}

void SplitFiles::ClosePart() {
  if (gzip_) gzip_->Finish();
  gzip_.reset();
  staged_.push_back(file_->Commit());
  file_.reset();
}

}  // namespace stint
