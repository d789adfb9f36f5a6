#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/os/stream_io.h"
#include "trace/file/file_format.h"
#include "trace/model/sink.h"

namespace stint {

// Replays a .stint file in one pass and bounded memory. A cut or damaged file gives all its whole
// blocks, and the tally says what was wrong. Throws Failure, which starts with `name`, if the input
// is empty, foreign, too new or without a whole block.
Tally ReadStintFile(ByteInput& input, const std::string& name, Sink& sink);

// The same for parts of one rotated recording, which it joins.
class PartsReader {
 public:
  explicit PartsReader(Sink& sink);
  ~PartsReader();

  // Oldest first.
  void Read(ByteInput& input, const std::string& name, bool is_followed);
  Tally Finish();

 private:
  class Replay;

  void BeginHalf(const file::BlockHeader& first);
  void EndHalf();
  void ReplayLostHalf(const RecordingInfo& other_half, Half half);

  Sink& sink_;
  std::optional<RecordingInfo> info_;  // Of the half that the blocks have reached.
  std::unique_ptr<Replay> replay_;     // Null if the sink does not read that half.
  Tally tally_;                        // Of the last half that the sink has read.
};

// That of its first block, if the input is a .stint file and has one.
std::optional<file::BlockHeader> PeekBlockHeader(ByteInput& input);

}  // namespace stint
