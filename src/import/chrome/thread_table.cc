#include "import/chrome/thread_table.h"

#include <algorithm>
#include <limits>
#include <set>
#include <vector>

#include "base/text/text.h"
#include "trace/model/chrome_names.h"

namespace stint {
namespace {

// An id that is text gets a label from the very bottom of the range, which numbers may not use.
constexpr ThreadTable::Label kFirstText = std::numeric_limits<int64_t>::min();
constexpr ThreadTable::Label kFirstNumber = kFirstText + (int64_t{1} << 32);
constexpr uint32_t kFirstMadeUpId = 1U << 23;
constexpr size_t kMaxThreads = size_t{1} << 22;

bool FitsAnId(ThreadTable::Label label) {
  return label >= 0 && label <= std::numeric_limits<uint32_t>::max();
}

// Keeps the ids that it can, and makes up the rest.
class IdGiver {
 public:
  uint32_t Give(std::optional<ThreadTable::Label> wanted) {
    if (wanted && FitsAnId(*wanted) && taken_.insert(static_cast<uint32_t>(*wanted)).second) {
      return static_cast<uint32_t>(*wanted);
    }
    while (!taken_.insert(next_).second) ++next_;
    return next_;
  }

 private:
  std::set<uint32_t> taken_;
  uint32_t next_ = kFirstMadeUpId;
};

std::string NameArgument(const RawEvent& event) {
  std::string buffer;
  return std::string(WithinTextLimit(event.args["name"].text, buffer));
}

}  // namespace

ThreadTable::Label ThreadTable::LabelOf(const JsonToken& id) {
  if (!id.is_present()) return 0;
  if (const std::optional<int64_t> number = id.Integer(); number && *number >= kFirstNumber) {
    return *number;
  }
  std::string buffer;
  return kFirstText + texts_.FindOrAdd(WithinTextLimit(id.text, buffer), 0)->index;
}

std::string ThreadTable::TextOf(Label label) const {
  if (label >= kFirstNumber) return std::to_string(label);
  return std::string(texts_[static_cast<uint32_t>(label - kFirstText)].name);
}

uint32_t ThreadTable::ThreadOf(const Key& key) {
  // The cache reserves the key with all bits set, which is a pid of -1 without the offset.
  return recent_.Get(static_cast<uint64_t>(key.first) + kFirstText - 1,
                     static_cast<uint64_t>(key.second), [&] {
                       if (threads_.size() == kMaxThreads)
                         throw BadEvent("the trace has over 4,194,304 threads");
                       const auto [thread, is_new] = threads_.emplace(key, threads_.size());
                       if (is_new) trace_.threads.emplace_back();
                       return thread->second;
                     });
}

std::vector<ThreadTable::Label> ThreadTable::ProcessOfEachThread() const {
  std::vector<Label> processes(threads_.size());
  for (const auto& [key, index] : threads_) processes[index] = key.first;
  return processes;
}

void ThreadTable::NameProcess(const RawEvent& event) {
  process_names_[LabelOf(event.main.pid)] = NameArgument(event);
}

void ThreadTable::NameThread(const RawEvent& event) {
  thread_names_[KeyOf(event)] = {NameArgument(event), event.args["os_id"].Unsigned()};
}

std::pair<std::string_view, std::string_view> ThreadTable::NamesOf(const RawEvent& event) {
  const Key key = KeyOf(event);
  const auto process = process_names_.find(key.first);
  const auto thread = thread_names_.find(key);
  return {process == process_names_.end() ? std::string_view() : process->second,
          thread == thread_names_.end() ? std::string_view() : thread->second.name};
}

std::string ThreadTable::ProcessName(Label pid) const {
  const auto named = process_names_.find(pid);
  if (named != process_names_.end() && !named->second.empty()) return named->second;
  if (pid >= kFirstNumber) return "process " + TextOf(pid);
  return TextOf(pid).empty() ? "(unnamed)" : TextOf(pid);
}

std::map<ThreadTable::Label, uint32_t> ThreadTable::NumberProcesses(const std::vector<Key>& keys,
                                                                    bool is_own) {
  RecordingInfo& info = trace_.info;
  Label main = info.pid;
  IdGiver pids;
  if (!is_own && !keys.empty()) {
    std::map<Label, size_t> events;
    for (const Key& key : keys) events[key.first] += trace_.threads[threads_[key]].events.size();
    main = keys.front().first;
    for (const Key& key : keys) main = events[key.first] > events[main] ? key.first : main;
    info.pid = FitsAnId(main) ? static_cast<uint32_t>(main) : 0;
    if (process_names_.count(main) != 0 || main < kFirstNumber) info.program = ProcessName(main);
  }
  pids.Give(0);
  if (info.pid != 0) pids.Give(info.pid);
  std::map<Label, uint32_t> numbers = {{main, 0}};
  for (const auto& [pid, tid] : keys) {
    if (numbers.count(pid) != 0) continue;
    trace_.processes.push_back({numbers[pid] = pids.Give(pid), ProcessName(pid)});
  }
  return numbers;
}

void ThreadTable::Finish(bool is_own) {
  // In an order that does not depend on that of the events.
  std::vector<Key> keys;
  keys.reserve(threads_.size());
  for (const auto& [key, index] : threads_) keys.push_back(key);
  const auto rank = [this](Label label) {
    const bool is_text = label < kFirstNumber;
    return std::tuple(is_text, is_text ? 0 : label, is_text ? TextOf(label) : "");
  };
  std::sort(keys.begin(), keys.end(), [&rank](const Key& a, const Key& b) {
    return std::pair(rank(a.first), rank(a.second)) < std::pair(rank(b.first), rank(b.second));
  });
  const std::map<Label, uint32_t> pids = NumberProcesses(keys, is_own);

  std::set<Label> tids;
  const bool keeps_ids = is_own && std::all_of(keys.begin(), keys.end(), [&tids](const Key& key) {
                           return key.second >= 0 && tids.insert(key.second).second;
                         });
  IdGiver os_ids;
  uint64_t count = 0;
  for (const Key& key : keys) {
    const Label tid = key.second;
    const Naming& naming = thread_names_[key];
    ImportedThread& thread = trace_.threads[threads_[key]];
    ThreadInfo& info = thread.info;
    info.id = keeps_ids ? static_cast<uint64_t>(tid) : ++count;
    info.pid = pids.at(key.first);
    info.name = keeps_ids ? naming.name : Trimmed(naming.name);
    if (info.name.empty() && !naming.os_id) {
      info.name = tid >= kFirstNumber ? "thread " + TextOf(tid) : TextOf(tid);
    }
    // Runtime calls find their thread by this id, so there it must be unique.
    if (keeps_ids && naming.os_id) {
      info.os_id = static_cast<uint32_t>(*naming.os_id);
    } else {
      info.os_id =
          trace_.calls.empty() && FitsAnId(tid) ? static_cast<uint32_t>(tid) : os_ids.Give(tid);
    }
    thread.is_bare = keeps_ids && info.id >= chrome::kFirstBareThreadId && thread.events.empty();
  }
}

}  // namespace stint
