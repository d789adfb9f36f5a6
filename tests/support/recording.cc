#include "support/recording.h"

#include <atomic>
#include <stdexcept>
#include <utility>

namespace stint::test {
namespace {

std::atomic<int64_t> injected_ns{0};

}  // namespace

void At(int64_t ns) { injected_ns.store(ns); }
int64_t InjectedNs() { return injected_ns.load(); }

Options Real(Mode mode, const std::string& output, int memory_mb) {
  Options options;
  options.mode = mode;
  options.output = output;
  options.memory_mb = memory_mb;
  return options;
}

Options Injected(Mode mode, const std::string& output) {
  Options options = Real(mode, output);
  options.clock = &InjectedNs;
  return options;
}

void MustStart(const Options& options) {
  if (const Status status = Start(options); !status.ok())
    throw std::runtime_error(status.message());
}

void Timed(const std::string& name, int64_t begin_ns, int64_t end_ns) {
  At(begin_ns);
  const RecordEvent scope(name);
  At(end_ns);
}

const Span& Only(const Profile& profile, const std::string& name) {
  const std::vector<const Span*> spans = profile.Spans(name);
  if (spans.size() != 1) {
    throw std::runtime_error(std::to_string(spans.size()) + " spans are named " + name);
  }
  return *spans.front();
}

std::string ParentOf(const Span& span) { return span.parent == nullptr ? "" : span.parent->name; }

uint64_t Calls(const Profile& profile) {
  uint64_t calls = 0;
  for (const ScopeStats& stats : profile.Scopes()) calls += stats.calls;
  return calls;
}

Helper::Helper()
    : thread_([this] {
        std::unique_lock lock(mutex_);
        while (true) {
          changed_.wait(lock, [this] { return task_ || is_done_; });
          if (is_done_) return;
          std::exchange(task_, nullptr)();
          changed_.notify_all();
        }
      }) {}

Helper::~Helper() {
  {
    const std::lock_guard lock(mutex_);
    is_done_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Helper::Do(std::function<void()> task) {
  std::unique_lock lock(mutex_);
  task_ = std::move(task);
  changed_.notify_all();
  changed_.wait(lock, [this] { return !task_; });
}

}  // namespace stint::test
