#pragma once

#include <functional>
#include <optional>

#include "analysis/summary/summary_builder.h"
#include "profiler/profile_data.h"
#include "profiler/readers/pace.h"
#include "profiler/readers/packing_crew.h"
#include "profiler/session/recording_output.h"
#include "record/read/log_cursor.h"
#include "render/chrome/chrome_writer.h"
#include "trace/chunk/chunk_decoder.h"
#include "trace/file/file_writer.h"
#include "trace/model/tee_sink.h"

namespace stint {

// Decodes the log's records as they come, and folds them into statistics, streams them to a file,
// or does both. The read mutex guards it.
class DecodingReader final : public LogReader {
 public:
  struct Setup {
    const RecordingInfo& info;
    ClockMap clock;
    size_t summary_bytes;            // 0 not to fold.
    RecordingOutput* output;         // Null not to stream.
    std::function<Ending()> midway;  // How the recording stands between two chunks.
  };

  DecodingReader(Recorder& recorder, LogCursor& cursor, Setup setup);

  ChunkDecoder& decoder() { return decoder_; }
  void OnRecords(size_t lane, uint64_t position, std::string_view records) override;

  // Keeps the output whole, so that if the process hangs and is killed it shows what was open.
  void Checkpoint(Ending ending);
  // The same for a process that is about to end: the output is not marked as cut short.
  void WriteWhole(const Ending& ending);
  // What it would have if the recording ended so.
  Kept Snapshot(const Ending& ending);
  Kept Finish(const Ending& ending);

 private:
  Sink& MakeSink();
  template <typename Action>
  void WithWriter(Action action);
  Kept EndFile(const Ending& ending, bool for_good);

  Recorder& recorder_;
  Setup setup_;
  std::optional<SummaryBuilder> builder_;
  std::optional<FileWriter> file_;
  std::optional<ChromeWriter> chrome_;
  std::optional<TeeSink> tee_;
  Stream stream_;
  ChunkDecoder decoder_;
  std::optional<PackingCrew> crew_;  // With a file.
  Pace checkpoint_pace_;
};

}  // namespace stint
