#include "pass/pass_tree.h"

#include <fmt/core.h>
#include <stint/error.h>
#include <sys/mman.h>

#include <algorithm>
#include <limits>
#include <new>
#include <utility>

#include "base/arithmetic.h"
#include "pass/pass_text.h"

namespace stint {
namespace {

constexpr uint32_t kNodeFailed = 1U << 31;
constexpr uint32_t kNodeInNs = 1U << 30;
constexpr uint32_t kNodeDepthMask = kNodeInNs - 1;
constexpr uint32_t kUnnamedPass = std::numeric_limits<uint32_t>::max();
constexpr detail::PassOwner kExitInLibrary = 1;

bool WasEnteredInline(const detail::OpenPass& pass) { return (pass.owner & kExitInLibrary) == 0; }

uint32_t NameOfOpen(const detail::OpenPass& pass) {
  return WasEnteredInline(pass) ? pass.node->name : pass.name;
}

uint64_t ReadPassClock(detail::ClockPointer clock) {
  return clock == nullptr ? detail::ReadCycleCounter() : static_cast<uint64_t>(clock());
}

// Converts the duration to nanoseconds, at the rate of `ticks` to `ns`: the tree's life so far.
void SettleNode(detail::PassNode& node, uint64_t ticks, uint64_t ns) {
  if (static_cast<int64_t>(node.duration) < 0) node.duration = 0;  // The clock stepped back.
  if ((node.depth_and_flags & kNodeInNs) != 0) return;
  node.duration = static_cast<uint64_t>(__uint128_t{std::min(node.duration, ticks)} * ns / ticks);
  node.depth_and_flags |= kNodeInNs;
}

PassRow RowOfNode(const detail::PassNode& node) {
  PassRow row;
  row.duration_ns = static_cast<int64_t>(node.duration);
  row.name = node.name;
  row.depth = node.depth_and_flags & kNodeDepthMask;
  row.runs = 1;
  row.failures = (node.depth_and_flags & kNodeFailed) != 0 ? 1 : 0;
  return row;
}

const void* ThisThreadsKey() { return &detail::current_passes; }

}  // namespace

PassTree::PassTree() : stack_(16) {
  bottom = top = stack_.data();
  top_limit = &stack_.back();
}

void PassTree::Enter(std::string_view name, detail::PassOwner owner, bool is_scope,
                     detail::SourceLine where, Args args) noexcept {
  if (unstacked != 0 || (top == top_limit && !GrowStack())) {
    if (unstacked++ == 0) hidden_owner_ = std::exchange(top->owner, kExitInLibrary);
    ++dropped_;
    return;
  }
  const uint32_t number = names_.Add(name).value_or(kUnnamedPass);
  if (names_.size() != 0) names = names_.index();
  detail::PassNode* const node = TakeNode();
  if (node == nullptr) {
    ++dropped_;
  } else {
    *node = {0, number, static_cast<uint32_t>(stacked())};
    if (number == kUnnamedPass) ++unnamed_;
  }
  detail::OpenPass& pass = *++top;
  pass.owner = owner | kExitInLibrary;
  pass.node = node;
  pass.name = number;
  // It keeps its clock, in case another is injected before it ends.
  pass.clock = detail::sample_clock.load(std::memory_order_acquire);
  pass.scope = {};
  if (is_scope) {
    pass.scope = args.empty() ? detail::BeginPassScope(name, where)
                              : detail::BeginPassScope(name, where, args);
  }
  pass.begin = ReadPassClock(pass.clock);
}

bool PassTree::GrowStack() noexcept {
  const size_t open = stacked();
  if (open == PassProfile::kMaxDepth) return false;
  try {
    const size_t size = std::min(2 * open, PassProfile::kMaxDepth) + 1;
    stack_.reserve(size);
    stack_.resize(size);
  } catch (const std::bad_alloc&) {
    return false;
  }
  bottom = stack_.data();
  top = bottom + open;
  top_limit = &stack_.back();
  return true;
}

// After one refusal it refuses for good, or a child could get a node when its parent has none. A
// tree with no table of names gets no nodes either: the inline code would search that table.
detail::PassNode* PassTree::TakeNode() noexcept {
  if (next != limit) return next++;
  is_full_ |= names_.size() == 0 || capacity_ == PassProfile::kMaxPasses;
  if (is_full_) return nullptr;
  try {
    AddBlock();
  } catch (const std::exception&) {
    is_full_ = true;
    return nullptr;
  }
  return next++;
}

// Faults on small pages would cost a pass a third of its time, so a large tree asks for huge ones.
void PassTree::AddBlock() {
  constexpr size_t kSmallNodes = 4096;
  constexpr size_t kHugePageNodes = (size_t{2} << 20) / sizeof(detail::PassNode);
  static_assert(PassProfile::kMaxPasses % kHugePageNodes == 0);
  const size_t size = capacity_ == 0 ? kSmallNodes : kHugePageNodes - capacity_ % kHugePageNodes;
  const size_t bytes = size * sizeof(detail::PassNode);
  blocks_.push_back({std::make_unique<Mapping>(bytes), size});
  if (size == kHugePageNodes) madvise(blocks_.back().nodes(), bytes, MADV_HUGEPAGE);
  capacity_ += size;
  next = blocks_.back().nodes();
  limit = next + size;
}

void PassTree::CloseTop(bool failed) noexcept {
  if (unstacked != 0) {
    if (--unstacked == 0) top->owner = hidden_owner_;
    return;
  }
  const detail::OpenPass& pass = *top--;
  if (pass.node != nullptr) {
    const detail::ClockPointer clock = WasEnteredInline(pass) ? nullptr : pass.clock;
    pass.node->duration = ReadPassClock(clock) - pass.begin;
    pass.node->depth_and_flags |= (clock != nullptr ? kNodeInNs : 0) | (failed ? kNodeFailed : 0);
  }
  detail::EndPassScope(pass.scope, failed);
}

void PassTree::ExitByHand() {
  if (depth() == 0) {
    std::string message = "ExitPass() has no matching EnterPass(): no pass is open";
    if (!blocks_.empty()) {
      message += ", and the last to begin was " + QuotePass(names_[next[-1].name]);
    }
    throw Error(ErrorCode::kPreconditionNotMet, message);
  }
  if (unstacked == 0 && (top->owner & ~kExitInLibrary) != detail::kEnteredByHand) {
    throw Error(ErrorCode::kPreconditionNotMet,
                fmt::format("ExitPass() has no matching EnterPass(): the open pass {} belongs to a "
                            "ScopedPass or a pass manager",
                            QuotePass(names_[NameOfOpen(*top)])));
  }
  CloseTop(/*failed=*/false);
}

bool PassTree::Exit(detail::PassOwner owner, const std::string_view* name, bool failed) noexcept {
  if (unstacked == 0) {
    const auto is_wanted = [&](const detail::OpenPass& pass) {
      return (pass.owner & ~kExitInLibrary) == owner &&
             (name == nullptr || NameOfOpen(pass) == kUnnamedPass ||
              names_.Matches(NameOfOpen(pass), *name));
    };
    const detail::OpenPass* pass = top;
    while (pass != bottom && !is_wanted(*pass)) --pass;
    if (pass == bottom) return false;
    Unwind(static_cast<size_t>(pass - bottom));
  }
  CloseTop(failed);
  return true;
}

void PassTree::Unwind(size_t depth) noexcept {
  while (this->depth() > depth) CloseTop(/*failed=*/true);
}

// Acquire and release hand the whole tree from one holder to the next, or to a reader.
void PassTree::Hold() {
  const void* holder = nullptr;
  if (!holder_.compare_exchange_strong(holder, ThisThreadsKey(), std::memory_order_acquire) &&
      holder != ThisThreadsKey()) {
    throw Error(ErrorCode::kPreconditionNotMet,
                "this PassTimingInstrument is in use on another thread: give each thread its own");
  }
  ++holds_;
}

void PassTree::Release() noexcept {
  if (--holds_ == 0) holder_.store(nullptr, std::memory_order_release);
}

void PassTree::RequireIdle(std::string_view action) const {
  if (const void* const holder = holder_.load(std::memory_order_acquire);
      holder != nullptr && holder != ThisThreadsKey()) {
    throw Error(ErrorCode::kPreconditionNotMet,
                fmt::format("cannot {} the pass tree while another thread is using it", action));
  }
  if (depth() == 0) return;
  throw Error(ErrorCode::kPreconditionNotMet,
              fmt::format("cannot {} the pass tree inside the pass {}", action,
                          QuotePass(names_[NameOfOpen(*top)])));
}

// The cycle counter's rate is measured over the tree's whole life. No pass is longer than that, so
// none is off by more than one reading of the clocks. Converted durations are stored in the nodes,
// so that later calls give the same figures.
PassRows PassTree::Rows() {
  const std::lock_guard lock(read_mutex_);
  const Anchor now = TakeAnchor();
  const auto ticks =
      static_cast<uint64_t>(std::max<int64_t>(static_cast<int64_t>(now.ticks - start_.ticks), 1));
  const auto ns = static_cast<uint64_t>(Elapsed(start_.ns, now.ns));

  PassRows rows;
  rows.reserve(capacity_ - static_cast<size_t>(limit - next));
  for (const Block& block : blocks_) {
    detail::PassNode* const end = &block == &blocks_.back() ? next : block.nodes() + block.size;
    for (detail::PassNode* node = block.nodes(); node != end; ++node) {
      SettleNode(*node, ticks, ns);
      rows.push_back(RowOfNode(*node));
    }
  }
  LinkPassRows(rows);
  return rows;
}

void PassTree::Clear() {
  next = limit = nullptr;
  blocks_.clear();
  capacity_ = 0;
  names = {};
  names_ = PassNames();
  dropped_ = 0;
  unnamed_ = 0;
  is_full_ = false;
  start_ = TakeAnchor();
}

}  // namespace stint
