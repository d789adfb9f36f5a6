#include "import/producers/torch_collectives.h"

#include <algorithm>
#include <charconv>
#include <string>
#include <tuple>
#include <unordered_map>

#include "base/text/text.h"
#include "trace/model/chrome_names.h"

namespace stint {
namespace {

// By c10's name for the type, as "dtype" has it, or by C++'s, as "Input type" has. 0 if unknown.
int64_t BytesOfElement(std::string_view type) {
  static const std::unordered_map<std::string_view, int64_t> kSizes = {{"Bool", 1},
                                                                       {"bool", 1},
                                                                       {"Byte", 1},
                                                                       {"unsigned char", 1},
                                                                       {"Char", 1},
                                                                       {"signed char", 1},
                                                                       {"Short", 2},
                                                                       {"short", 2},
                                                                       {"short int", 2},
                                                                       {"UInt16", 2},
                                                                       {"Half", 2},
                                                                       {"BFloat16", 2},
                                                                       {"Int", 4},
                                                                       {"int", 4},
                                                                       {"UInt32", 4},
                                                                       {"Float", 4},
                                                                       {"float", 4},
                                                                       {"ComplexHalf", 4},
                                                                       {"Long", 8},
                                                                       {"long", 8},
                                                                       {"long int", 8},
                                                                       {"UInt64", 8},
                                                                       {"Double", 8},
                                                                       {"double", 8},
                                                                       {"ComplexDouble", 16},
                                                                       {"ComplexFloat", 8}};
  constexpr std::string_view kNamespace = "c10::";
  if (StartsWith(type, kNamespace)) type.remove_prefix(kNamespace.size());
  if (StartsWith(type, "Float8_") || StartsWith(type, "Float4_")) return 1;  // The latter in pairs.
  const auto found = kSizes.find(type);
  return found == kSizes.end() ? 0 : found->second;
}

// 0 if it is negative or too large.
int64_t ProductOfSizes(int64_t a, int64_t b) {
  int64_t product = 0;
  return a < 0 || b < 0 || __builtin_mul_overflow(a, b, &product) ? 0 : product;
}

std::string ShortText(std::string_view text) {
  constexpr size_t kMostBytes = 512;
  const std::string_view kept = KeptPrefix(text, kMostBytes);
  return std::string(kept).append(kept.size() < text.size() ? kCutMark : "");
}

// Such as "3 mesh_tp [0, 1]". Several groups may have one name, so their ranks are part of it.
std::string GroupIn(const JsonFields& args) {
  std::string group;
  for (const std::string_view part :
       {args[chrome::kGroupKey].text, args["Process Group Description"].text,
        args["Process Group Ranks"].text}) {
    if (part.empty() || part == "undefined" || part == "[]") continue;
    group.append(group.empty() ? "" : " ").append(part);
  }
  return ShortText(group);
}

// Of a scope with one input, whose arguments are like [[8, 384]] and ["float"]. Otherwise 0.
int64_t BytesOfOnlyInput(const JsonFields& args) {
  const std::string_view dims = args["Input Dims"].text;
  const std::string_view types = args["Input type"].text;
  if (std::count(dims.begin(), dims.end(), '[') != 2 ||
      std::count(types.begin(), types.end(), '"') != 2) {
    return 0;
  }
  const size_t first = types.find('"') + 1;
  int64_t bytes = BytesOfElement(types.substr(first, types.rfind('"') - first));
  const char* const end = dims.data() + dims.size();
  for (const char* next = dims.data(); (next = std::find_if(next, end, IsDigit)) != end;) {
    int64_t size = 0;
    next = std::from_chars(next, end, size).ptr;
    bytes = ProductOfSizes(bytes, size);
  }
  return bytes;
}

}  // namespace

std::shared_ptr<const Collective> CollectiveOfKernel(const JsonFields& args) {
  const std::string_view name = args[chrome::kCollectiveKey].text;
  if (name.empty() || name == chrome::kUnknownCollective) return nullptr;
  Collective collective{ShortText(name), GroupIn(args)};
  collective.group_size = static_cast<uint32_t>(
      std::min<uint64_t>(args[chrome::kGroupSizeKey].Unsigned().value_or(0), UINT32_MAX));
  // Each count is of this rank's own tensors. An all-to-all's size is what the rank sends.
  int64_t elements = args["In msg nelems"].Integer().value_or(0);
  if (PatternOf(name) != CollectivePattern::kAllToAll) {
    elements = std::max(elements, args["Out msg nelems"].Integer().value_or(0));
  }
  const std::optional<int64_t> own_bytes = args[chrome::kCollectiveBytesKey].Integer();
  collective.bytes = own_bytes ? std::max<int64_t>(*own_bytes, 0)
                               : ProductOfSizes(elements, BytesOfElement(args["dtype"].text));
  return std::make_shared<const Collective>(std::move(collective));
}

void CollectiveScopes::Add(const RawEvent& event, uint32_t thread, int64_t begin_ns,
                           int64_t end_ns) {
  constexpr std::string_view kPrefix = "nccl:";
  std::string_view name = event.main.name.text;
  if (!StartsWith(name, kPrefix) || name.size() == kPrefix.size()) return;
  name.remove_prefix(kPrefix.size());
  Collective collective{ShortText(name), ""};
  // An all-gather's input is one rank's part, and nothing here says how many parts there are.
  if (PatternOf(name) != CollectivePattern::kAllGather) {
    collective.bytes = BytesOfOnlyInput(event.args);
  }
  scopes_.push_back(
      {thread, begin_ns, end_ns, std::make_shared<const Collective>(std::move(collective))});
}

void CollectiveScopes::Finish(ImportedTrace& trace) {
  const auto begins_earlier = [](const auto& a, const auto& b) {
    return std::tie(a.thread, a.begin_ns) < std::tie(b.thread, b.begin_ns);
  };
  std::sort(scopes_.begin(), scopes_.end(), begins_earlier);
  for (const ImportedCall& call : trace.calls) {
    const auto after = std::upper_bound(scopes_.begin(), scopes_.end(), call, begins_earlier);
    if (after == scopes_.begin() || call.site == 0 || call.id == 0) continue;
    const Entry& scope = after[-1];
    if (scope.thread == call.thread && call.begin_ns < scope.end_ns) {
      trace.collectives[call.id] = scope.collective;
    }
  }
}

}  // namespace stint
