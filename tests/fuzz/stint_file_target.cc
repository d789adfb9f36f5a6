// .stint files, and the message that carries one from rank to rank.
//
// The input is a use, a framing and, unless that is kRaw, each block's version as a byte and its
// header, ops and times as pieces. They are compressed and given checksums here, which no fuzzer
// could guess.

#include "analysis/ranks/job_summary.h"
#include "fuzz/samples.h"
#include "fuzz/target.h"
#include "fuzz/uses.h"
#include "render/job/job_report.h"
#include "support/script.h"
#include "trace/file/block_reader.h"

namespace stint::fuzz {
namespace {

enum Framing : uint8_t {
  kRaw,
  kOneFile,
  kFileForEachBlock,
  kRanksMessage,  // The first piece is what follows the file.
  kFramingCount,
};

std::vector<std::string> FramedFiles(std::string_view pieces, bool has_file_for_each_block) {
  // A compressor takes longer to make than a run does.
  static StringOutput output;
  static std::array<BlockWriter, 2> writers = {BlockWriter(output, 1), BlockWriter(output, 2)};
  std::vector<std::string> files;
  do {
    BlockWriter& writer = writers[TakeByte(pieces) % writers.size()];
    if (files.empty() || has_file_for_each_block) {
      files.emplace_back();
      writer.WriteFileHeader();
    }
    ByteWriter header;
    header.Append(TakePiece(pieces));
    const std::string_view ops = TakePiece(pieces);
    header.Varint(ops.size());
    writer.WriteBlock(header.view(), ops, TakePiece(pieces));
    files.back() += std::exchange(output.text(), "");
  } while (!pieces.empty());
  return files;
}

std::string PiecesOfFile(std::string_view bytes) {
  StringInput input(bytes);
  BlockReader blocks(input, "a seed");
  std::string pieces;
  while (const std::optional<std::string_view> block = blocks.Next()) {
    ByteReader content(*block);
    file::GetBlockHeader(content, blocks.version());
    pieces += static_cast<char>(blocks.version() - 1);
    AddPiece(pieces, block->substr(0, block->size() - content.remaining()));
    AddPiece(pieces, content.String());
    AddPiece(pieces, content.Rest());
  }
  return pieces;
}

class StintFiles final : public Source {
 public:
  explicit StintFiles(std::vector<std::string> files) : files_(std::move(files)) {}

  void Replay(Sink& sink) const override {
    PartsReader reader(sink);
    for (const std::string& bytes : files_) {
      StringInput input(bytes);
      reader.Read(input, "input", /*is_followed=*/&bytes != &files_.back());
    }
    reader.Finish();
  }

 private:
  std::vector<std::string> files_;
};

void HearFromRank(std::string_view pieces, Use use) {
  const std::string_view rest = TakePiece(pieces);
  ByteWriter message;
  message.String(FramedFiles(pieces, /*has_file_for_each_block=*/false).front());
  message.Append(rest);
  JobSummary job(JobSummary::Threads::kFolded, size_t{1} << 20);
  job.roll.world_size = 4;
  for (int child = 0; child <= use.kind % 2; ++child) {
    if (!Attempt([&] { job.AddEncoded(message.view()); })) return;
  }
  ReportOptions options;
  options.format = static_cast<ReportFormat>(use.options % 3);
  const std::string report = RenderJobReport(job, options);
  if (options.format == ReportFormat::kJson) RequireJson(report);
  job.Encode();
}

void RunStintFile(std::string_view input) {
  const auto use = TakeValue<Use>(input);
  const int framing = TakeByte(input) % kFramingCount;
  if (framing == kRanksMessage) return HearFromRank(input, use);
  if (framing == kRaw) return PutToUse(StintFiles({std::string(input)}), use);
  PutToUse(StintFiles(FramedFiles(input, framing == kFileForEachBlock)), use);
}

// Scopes stay open from block to block.
std::string SampleInParts() {
  StringOutput output;
  FileWriter writer(output, /*is_in_parts=*/true);
  test::Stage stage(writer);
  stage.Begin("outer", 10);
  stage.Begin("inner", 20);
  stage.stream.Checkpoint({});
  stage.End(30);
  stage.stream.Checkpoint({});
  stage.Call("leaf", 40, 50);
  stage.stream.Checkpoint({});
  stage.End(60);
  stage.stream.Finish({});
  return output.text();
}

std::string SampleMessage() {
  JobSummary job(JobSummary::Threads::kFolded, size_t{1} << 20);
  uint32_t rank = 0;
  for (const std::unique_ptr<Source>& sample : SampleRecordings()) {
    const Summary summary = test::Summarized(*sample);
    job.Add({rank++, summary}, summary);
  }
  job.roll.missing.Add(rank);
  const std::string message = job.Encode();
  ByteReader in(message);
  const std::string_view bytes = in.String();
  std::string pieces;
  AddPiece(pieces, in.Rest());
  return pieces + PiecesOfFile(bytes);
}

std::vector<std::string> StintFileSeeds() {
  const auto framed = [](Framing framing, const std::string& rest) {
    return static_cast<char>(framing) + rest;
  };
  std::vector<std::string> inputs = {
      framed(kRaw, StoredSample("version-1-events.stint")),
      framed(kOneFile, PiecesOfFile(StoredSample("version-1-devices.stint"))),
      framed(kRaw, StoredSample("version-2-events.stint")),
      framed(kOneFile, PiecesOfFile(StoredSample("version-2-ring-and-summary.stint"))),
      framed(kOneFile, PiecesOfFile(StoredSample("version-2-devices.stint"))),
      framed(kOneFile, PiecesOfFile(StoredSample("version-2-values.stint"))),
      framed(kFileForEachBlock, PiecesOfFile(SampleInParts())),
      framed(kRanksMessage, SampleMessage())};
  for (const std::unique_ptr<Source>& sample : SampleRecordings()) {
    inputs.push_back(framed(kOneFile, PiecesOfFile(test::Encode(*sample))));
    inputs.push_back(framed(kOneFile, PiecesOfFile(test::Encode(test::Summarized(*sample)))));
  }
  return WithEveryUse(inputs);
}

}  // namespace

const Target kStintFileTarget = {"stint", &RunStintFile, &StintFileSeeds, &PlantVarint};

}  // namespace stint::fuzz
