#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "trace/model/sink.h"

namespace stint {

namespace nsight {
struct Part;
}

// A recording named on the command line, where "-" is standard input: a .stint file, a ring file, a
// Chrome trace, the parts of one, or an Nsight export, compressed or not. Reading it shows
// progress, and warns on standard error if it is incomplete.
class InputFile final : public Source {
 public:
  enum Manner : uint8_t { kWarns, kQuiet };  // The second shows no progress either.

  explicit InputFile(std::string path, Manner manner = kWarns)
      : paths_{std::move(path)}, manner_(manner) {}

  // A .stint file that is in memory, and has `name` for a path.
  static InputFile OfBytes(std::string bytes, const std::string& name);
  // One for each recording, folders expanded. Parts of the same one are joined, in whatever order
  // they are named.
  static std::vector<InputFile> Group(const std::vector<std::string>& named,
                                      Manner manner = kWarns);
  // A folder becomes the recordings and traces under it, in order of name. Throws Failure if it has
  // none.
  static std::vector<std::string> ExpandFolders(const std::vector<std::string>& paths);
  // Makes an input of each rank in an Nsight export that holds several. None may be a pipe.
  static std::vector<InputFile> SplitByRank(const std::vector<InputFile>& inputs);

  const std::string& path() const { return paths_.front(); }
  const std::vector<std::string>& paths() const { return paths_; }  // Of all its parts.
  // Call it before the first of several replays. A pipe's content, and another tool's events,
  // are then kept in memory until Release().
  void KeepForReplay() const { keeps_ = true; }
  void Release() const { kept_.reset(); }
  void Replay(Sink& sink) const override;

 private:
  Tally Read(Sink& sink) const;

  std::vector<std::string> paths_;
  Manner manner_;
  mutable bool keeps_ = false;
  mutable bool has_warned_ = false;
  std::shared_ptr<const Source> in_memory_;
  std::shared_ptr<const nsight::Part> part_;  // Null for the whole file.
  mutable std::shared_ptr<const Source> kept_;
};

}  // namespace stint
