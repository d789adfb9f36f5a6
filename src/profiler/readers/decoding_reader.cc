#include "profiler/readers/decoding_reader.h"

#include <memory>
#include <utility>

#include "profiler/readers/metric_tracks.h"
#include "profiler/session/stored_recording.h"

namespace stint {

DecodingReader::DecodingReader(Recorder& recorder, LogCursor& cursor, Setup setup)
    : recorder_(recorder),
      setup_(std::move(setup)),
      stream_(MakeSink(), setup_.info, recorder.MaxDetached()),
      decoder_(recorder.workspace().names.entries(), setup_.clock, stream_) {
  if (file_) crew_.emplace(recorder, cursor, decoder_, *file_);
  stream_.KeepInherited();
  if (setup_.output == nullptr) stream_.DropUnreadArguments();
}

Sink& DecodingReader::MakeSink() {
  RecordingOutput* const output = setup_.output;
  if (setup_.summary_bytes == 0) return file_.emplace(*output, output->is_in_parts());
  builder_.emplace(setup_.summary_bytes);
  if (output == nullptr) return *builder_;
  return tee_.emplace(*builder_, chrome_.emplace(*output, output->is_in_parts()));
}

template <typename Action>
void DecodingReader::WithWriter(Action action) {
  if (file_) action(*file_, *setup_.output);
  if (chrome_) action(*chrome_, *setup_.output);
}

void DecodingReader::OnRecords(size_t lane, uint64_t position, std::string_view records) {
  stream_.SetMaxDetached(recorder_.MaxDetached());
  if (crew_) crew_->Prepare(position);
  decoder_.Decode(lane, position, records);
  WithWriter([this](auto& writer, RecordingOutput& output) {
    if (!output.IsPartFull(writer.unwritten_bytes())) return;
    writer.EndPart(stream_, setup_.midway(), output);
    output.NextPart();
    writer.BeginPart(stream_);
  });
}

void DecodingReader::Checkpoint(Ending ending) {
  WithWriter([&](const auto& writer, RecordingOutput& output) {
    stream_.Checkpoint(ending.tally);
    checkpoint_pace_.RunIfDue([&] {
      ending.tally.cut_short = 1;
      ending.readings = TakeReadings();
      output.WriteProvisionalEnd(stream_.Rehearse(writer, ending));
    });
  });
}

void DecodingReader::WriteWhole(const Ending& ending) {
  WithWriter([&](const auto& writer, RecordingOutput& output) {
    stream_.Checkpoint(ending.tally);
    output.WriteProvisionalEnd(stream_.Rehearse(writer, ending));
  });
}

Kept DecodingReader::Snapshot(const Ending& ending) {
  if (file_) return EndFile(ending, /*for_good=*/false);
  SummaryBuilder builder = *builder_;
  Stream(stream_, builder).Finish(ending);
  return {nullptr, std::make_shared<Summary>(builder.Take())};
}

Kept DecodingReader::Finish(const Ending& ending) {
  if (file_) return EndFile(ending, /*for_good=*/true);
  stream_.Finish(ending);
  return {nullptr, std::make_shared<Summary>(builder_->Take())};
}

// The last blocks are made in memory, where they also say how much a failed file is missing.
Kept DecodingReader::EndFile(const Ending& ending, bool for_good) {
  stream_.Checkpoint(ending.tally);
  const std::string tail = stream_.Rehearse(*file_, ending);
  RecordingOutput& output = *setup_.output;
  auto events =
      std::make_shared<StoredRecording>(output.file(), output.size(), output.held() + tail);
  if (for_good) output.Write(tail);
  return {std::move(events), nullptr, Access::kAnyone, setup_.info.by};
}

}  // namespace stint
