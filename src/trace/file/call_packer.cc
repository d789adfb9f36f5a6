#include "trace/file/call_packer.h"

#include <type_traits>

#include "trace/file/file_format.h"

namespace stint {
namespace {

constexpr size_t kMostBytesInWords = 16;

// For SiteCodes::Code::kinds.
constexpr uint32_t kDoubleBit = 1;
constexpr uint32_t kTextBit = 2;
static_assert(2 * detail::kMaxValues <= 32);

// Texts of 4 bytes or more all take one path, so that their sizes cost no wrong guesses.
STINT_INLINE std::array<uint64_t, 2> WordsOfText(std::string_view text) {
  const size_t size = text.size();
  if (STINT_UNLIKELY(size < 4)) return {detail::NameKey::From(text.data(), size).first, 0};
  const auto word_at = [text](size_t at) { return detail::LoadWord<uint32_t>(text.data() + at); };
  const size_t inner = size / 8 * 4;
  return {word_at(0) << 32 | word_at(inner), word_at(size - 4 - inner) << 32 | word_at(size - 4)};
}

struct PutText {
  char* op;
  uint64_t back;  // How many texts ago it was written, or 0 if that is now.
};

// Not inline, since its calls would push the walk's variables out of their registers.
__attribute__((noinline)) PutText PutLongOrNewText(std::string_view text, RecentTexts& texts,
                                                   RecentTexts::Entry& entry, const char* first_op,
                                                   char* op) {
  if (entry.number > texts.forgotten &&
      text == std::string_view(first_op + entry.offset, entry.size)) {
    return {op, texts.count + 1 - entry.number};
  }
  op = PutVarint(op, text.size());
  entry = {++texts.count, static_cast<uint32_t>(op - first_op), static_cast<uint32_t>(text.size()),
           WordsOfText(text)};
  return {op + text.copy(op, text.size()), 0};
}

STINT_INLINE PutText PutTextOnce(std::string_view text, RecentTexts& texts, const char* first_op,
                                 char* op) {
  const auto [first, last] = WordsOfText(text);
  RecentTexts::Entry& entry =
      texts.entries[detail::MixWords(first, last + text.size()) >> (64 - RecentTexts::kSlotBits)];
  const bool is_known = text.size() <= kMostBytesInWords && entry.size == text.size() &&
                        entry.words[0] == first && entry.words[1] == last &&
                        entry.number > texts.forgotten;
  if (STINT_LIKELY(is_known)) return {op, texts.count + 1 - entry.number};
  return PutLongOrNewText(text, texts, entry, first_op, op);
}

// A taker for CallWalk. Its buffers must have room.
struct CallPacker {
  STINT_INLINE bool Begin(size_t slot, int64_t time_ns) {
    const SiteCodes::Code* const code = CodeOf(slot);
    if (STINT_UNLIKELY(code == nullptr)) return false;
    Put(*code);
    PutTime(time_ns);
    ++packing.begins;
    return true;
  }

  STINT_INLINE bool End(int64_t time_ns, int64_t /*duration_ns*/, int64_t /*self_ns*/) {
    *op++ = SmallVarint(file::kEnd);
    PutTime(time_ns);
    return true;
  }

  STINT_INLINE bool Leaf(int64_t end_ns, int64_t /*duration_ns*/) { return End(end_ns, 0, 0); }
  STINT_INLINE static void Enter() {}

  // Numbers go among the times, since like those they are not worth compressing.
  STINT_INLINE bool Values(size_t slot, size_t count, std::string_view values) {
    const SiteCodes::Code* const found = CodeOf(slot);
    if (STINT_UNLIKELY(found == nullptr)) return false;
    const SiteCodes::Code code = *found;
    constexpr size_t kMostForShortSize = 120;
    const bool is_long = values.size() > kMostForShortSize;
    op[0] = SmallVarint(file::kRecord);
    op[1] = SmallVarint(file::kValues);
    op[2] = SmallVarint(count);
    char* const size_at = op + 3;
    op += is_long ? 5 : 4;
    Put(code);
    const char* value = values.data();
    for (uint32_t kinds = code.kinds; count != 0; --count, kinds >>= 2) {
      if (STINT_UNLIKELY((kinds & kTextBit) != 0)) {
        const size_t size = detail::LoadWord<uint16_t>(value);
        const PutText put = PutTextOnce({value + 2, size}, *texts, first_op, op);
        op = put.op;
        time = PutVarint(time, put.back);
        value += 2 + size;
      } else {
        const uint64_t bits = detail::LoadWord<uint64_t>(value);
        time = PutVarint(time, (kinds & kDoubleBit) != 0 ? __builtin_bswap64(bits)
                                                         : ZigZag(static_cast<int64_t>(bits)));
        value += sizeof bits;
      }
    }
    const auto size = static_cast<size_t>(op - size_at);
    if (STINT_UNLIKELY(is_long)) {
      detail::StoreAt(size_at, static_cast<uint16_t>((2 * (size - 2) + 1) << 1));
    } else {
      *size_at = SmallVarint(size - 1);
    }
    return true;
  }

  STINT_INLINE bool Instant() {
    constexpr char kMark[] = {SmallVarint(file::kRecord), SmallVarint(file::kInstantMark),
                              SmallVarint(0), SmallVarint(1), SmallVarint(0)};
    std::memcpy(op, kMark, sizeof kMark);
    op += sizeof kMark;
    return true;
  }

  STINT_INLINE const SiteCodes::Code* CodeOf(size_t slot) {
    if (STINT_LIKELY(slot < codes.size()) && STINT_LIKELY(codes.begin()[slot].size() != 0))
      return codes.begin() + slot;
    packing.missing_slot = slot;
    return nullptr;
  }

  STINT_INLINE void Put(SiteCodes::Code code) {
    detail::StoreAt(op, code.varint);
    op += code.size();
  }

  STINT_INLINE void PutTime(int64_t time_ns) {
    time = PutVarint(time, static_cast<uint64_t>(WrappingSubtract(time_ns, packing.clock_ns)));
    packing.clock_ns = time_ns;
  }

  char* op;
  char* time;
  const char* first_op;
  RecentTexts* texts;
  detail::ListView<SiteCodes::Code> codes;
  Packing packing;
};

}  // namespace

// A block is full long before a number needs a fourth byte.
void SiteCodes::Add(size_t slot, const LogSite& site, uint64_t number) {
  Code code;
  for (size_t index = 0; site.is_keys && index < site.name.size(); ++index) {
    const auto type = static_cast<detail::ArgType>(site.name[index] - '0');
    if (type == detail::ArgType::kString) code.kinds |= kTextBit << 2 * index;
    if (type == detail::ArgType::kDouble) code.kinds |= kDoubleBit << 2 * index;
  }
  std::array<char, kMaxVarintBytes> bytes{};
  const char* const end =
      PutVarint(bytes.data(), site.is_keys ? number : file::kFirstBegin + number);
  code.varint = static_cast<uint32_t>(detail::LoadWord<uint32_t>(bytes.data()) |
                                      static_cast<uint64_t>(end - bytes.data()) << 24);
  if (slot >= by_slot.size()) by_slot.resize(slot + 1);
  by_slot[slot] = code;
  slots_in_use.push_back(slot);
}

void SiteCodes::Clear() {
  for (const size_t slot : slots_in_use) by_slot[slot] = {};
  slots_in_use.clear();
  ++serial;
}

void PackCalls(CallWalk& walk, const SiteCodes& codes, RecentTexts& texts, ByteWriter& ops,
               ByteWriter& times, Packing& packing) {
  // An end, of 4 bytes, grows the most.
  const size_t room = (walk.rest().remaining() / 4 + 2) * kMaxVarintBytes;
  CallPacker packer{ops.Reserve(room), times.Reserve(room),
                    ops.data(),        &texts,
                    codes.by_slot,     {packing.clock_ns, packing.begins}};
  walk.Run(packer);
  ops.Commit(packer.op);
  times.Commit(packer.time);
  packing = packer.packing;
}

std::vector<PackedCalls> PackChunk(std::string_view chunk, const PackingTables& tables) {
  constexpr ptrdiff_t kLeastBytes = 1024;
  std::vector<PackedCalls> stretches;
  ByteWriter ops;
  ByteWriter times;
  RecentTexts texts;
  uint64_t window = 0;
  for (chunk::Records records(chunk); !records.empty();) {
    const char* const start = records.next();
    if (records.AtBegin()) {
      const int64_t first_ns = tables.segment.ToNs(window + records.begin().ticks);
      CallWalk walk(records, window, tables.segment, /*sites=*/{}, first_ns);
      Packing packing{first_ns};
      ops.Clear();
      times.Clear();
      texts.Forget();
      PackCalls(walk, tables.codes, texts, ops, times, packing);
      records = walk.rest();
      if (records.next() - start >= kLeastBytes) {
        stretches.push_back({start, walk, tables.codes.serial, first_ns, packing.begins,
                             texts.count - texts.forgotten, std::string(ops.view()),
                             std::string(times.view().substr(1))});
      }
      if (records.next() != start) continue;
    }
    records.VisitNext([&window](const auto& record, std::string_view /*text*/) {
      if constexpr (std::is_same_v<decltype(record), const chunk::Window&>) window = record.ticks;
    });
  }
  return stretches;
}

}  // namespace stint
