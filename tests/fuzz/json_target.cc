// Chrome traces, and the gzip in front of them.
//
// The input is a use, a byte of JsonManner and the text. Several pieces are a trace in parts.

#include <algorithm>
#include <memory>

#include "cli/output/gzip_output.h"
#include "fuzz/samples.h"
#include "fuzz/target.h"
#include "fuzz/uses.h"
#include "import/chrome/chrome_importer.h"
#include "import/chrome/trace_text.h"
#include "import/json/decoding.h"
#include "render/chrome/chrome_writer.h"

namespace stint::fuzz {
namespace {

enum JsonManner : uint8_t {
  kDropsArguments = 1,
  kTrickles = 2,  // So that every token meets the end of what has been read.
  kGzips = 8,
};

class Trickle final : public ByteInput {
 public:
  Trickle(std::string_view bytes, size_t most) : input_(bytes), most_(most) {}

  size_t Read(char* buffer, size_t size) override {
    return input_.Read(buffer, std::min(size, most_));
  }

 private:
  StringInput input_;
  size_t most_;
};

std::string Gzipped(std::string_view bytes) {
  StringOutput output;
  GzipOutput gzip(output);
  gzip.Write(bytes);
  gzip.Finish();
  return output.text();
}

void RunJson(std::string_view input) {
  const auto use = TakeValue<Use>(input);
  const uint8_t manner = TakeByte(input);
  Attempt([&] {
    ChromeImporter importer((manner & kDropsArguments) == 0);
    do {
      std::string bytes(TakePiece(input));
      if ((manner & kGzips) != 0) bytes = Gzipped(bytes);
      auto text = std::make_unique<PeekableInput>(
          std::make_unique<Trickle>(bytes, (manner & kTrickles) != 0 ? 7 : bytes.size()));
      text = Decompressed(std::move(text), "input");
      if (!LooksLikeJson(text->Peek(4096))) return;
      importer.Read(*text, "input");
    } while (!input.empty());
    PutToUse(*importer.Finish(), use);
  });
}

constexpr std::string_view kEveryPhase = R"([
{"ph":"M","name":"process_name","pid":1,"args":{"name":"app"}},
{"ph":"M","name":"thread_name","pid":1,"tid":"t","args":{"name":"main"}},
{"ph":"B","name":"a\u00e9\ud83d\ude00\n","cat":"c","pid":1,"tid":"t","ts":"0.1","args":{"x":[1,{}]}},
{"ph":"X","name":"b","pid":1,"tid":"t","ts":2e-1,"dur":0.3,"bind_id":"0x1","flow_out":true},
{"ph":"s","name":"f","id":1,"pid":1,"tid":"t","ts":0.25},
{"ph":"f","name":"f","id":1,"pid":1,"tid":"t","ts":0.3,"bp":"e"},
{"ph":"E","pid":1,"tid":"t","ts":0.4,"args":{"y":null}},
{"ph":"b","name":"c","cat":"c","id2":{"local":"0x2"},"ts":0.5},
{"ph":"e","name":"c","cat":"c","id2":{"local":"0x2"},"ts":0.7},
{"ph":"i","name":"d","s":"g","ts":0.8},
{"ph":"C","name":"e","ts":0.9,"args":{"low":1,"high":2.5}},)";

constexpr std::string_view kLikeKineto = R"({"distributedInfo":{"rank":1,"world_size":2},
"baseTimeNanoseconds":5,"host_name":"h","traceEvents":[
{"ph":"X","cat":"user_annotation","name":"ProfilerStep#1","pid":1,"tid":1,"ts":0,"dur":9},
{"ph":"X","cat":"cpu_op","name":"aten::mm","pid":1,"tid":1,"ts":1,"dur":4,
 "args":{"External id":1,"Input Dims":[[2,3],[]]}},
{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":1,"tid":1,"ts":2,"dur":1,
 "args":{"correlation":7}},
{"ph":"X","cat":"kernel","name":"gemm","pid":0,"tid":7,"ts":4,"dur":3,
 "args":{"correlation":7,"device":0,"stream":7,"grid":[1,2,3],"block":[4,5,6]}},
{"ph":"X","cat":"gpu_memcpy","name":"copy","pid":0,"tid":7,"ts":7,"dur":1,"args":{"bytes":8}},
{"ph":"i","name":"[memory]","pid":1,"tid":1,"ts":3,
 "args":{"Device Type":1,"Device Id":0,"Addr":16,"Bytes":-8,"Total Allocated":8}}]})";

constexpr std::string_view kLikeClang = R"({"traceEvents":[
{"pid":1,"tid":1,"ph":"X","ts":0,"dur":1,"name":"Source","args":{"detail":"a.h"}},
{"pid":1,"tid":2,"ph":"X","ts":0,"dur":1,"name":"Total Source","args":{"count":1,"avg ms":0}}],
"beginningOfTime":5})";

std::vector<std::string> JsonSeeds() {
  const std::string plain(1, '\0');
  std::vector<std::string> inputs;
  for (const std::string_view text : {kEveryPhase, kLikeKineto, kLikeClang}) {
    inputs.push_back(plain + std::string(text));
  }
  for (const std::unique_ptr<Source>& sample : SampleRecordings()) {
    StringOutput text;
    ChromeWriter writer(text);
    sample->Replay(writer);
    inputs.push_back(plain + text.text());
  }
  std::vector<std::string> seeds = WithEveryUse(inputs);
  seeds.push_back(BytesOf(Use{}) + plain + Gzipped(kLikeClang));
  seeds.push_back(BytesOf(Use{}) + plain +
                  R"([,{"ph":"X","name":"a "b" \c",,"ts":0,"dur":1,"x":inf},{"ph" 1}])");
  return seeds;
}

}  // namespace

const Target kJsonTarget = {"json", &RunJson, &JsonSeeds, &PlantDecimalOrLine};

}  // namespace stint::fuzz
