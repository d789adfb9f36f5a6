// Random programs, checked against a model that works everything out the slow and obvious way.

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <random>

#include "support/recording.h"

namespace stint::test {
namespace {

// Calls, total, sum, self, min and max.
using Figures = std::map<std::string, std::array<int64_t, 6>>;

class Program {
 public:
  explicit Program(uint32_t seed) : random_(seed) {
    for (std::unique_ptr<Helper>& thread : threads_) thread = std::make_unique<Helper>();
  }

  void Step() {
    PassTime();
    const size_t thread = random_() % threads_.size();
    const uint64_t choice = random_() % 100;
    if (choice < 48 || open_.empty()) return Begin(thread);
    // Mostly the newest scope, on its own thread.
    const size_t position = choice < 85 ? open_.size() - 1 : random_() % open_.size();
    Scope& scope = *open_[position];
    threads_[choice < 92 ? scope.thread : thread]->Do([&scope] { scope.event.reset(); });
    scope.end_ns = now_ns_;
    open_.erase(open_.begin() + static_cast<ptrdiff_t>(position));
  }

  size_t unfinished() const { return open_.size(); }

  Figures Expected() const {
    Figures figures;
    std::map<std::pair<std::string, size_t>, int64_t> covered_until;
    for (const std::unique_ptr<Scope>& scope : scopes_) {
      if (scope->event) continue;
      auto& [calls, total, sum, self, min, max] = figures[scope->name];
      const int64_t duration = scope->end_ns - scope->begin_ns;
      min = calls++ == 0 ? duration : std::min(min, duration);
      max = std::max(max, duration);
      sum += duration;
      self += scope->self_ns;
      if (scope->is_detached) {
        total += duration;
        continue;
      }
      int64_t& until = covered_until[{scope->name, scope->thread}];
      total += std::max<int64_t>(0, scope->end_ns - std::max(until, scope->begin_ns));
      until = std::max(until, scope->end_ns);
    }
    return figures;
  }

 private:
  struct Scope {
    std::string name;
    size_t thread = 0;
    int64_t begin_ns = 0;
    int64_t end_ns = 0;
    int64_t self_ns = 0;
    bool is_detached = false;
    std::optional<RecordEvent> event;
  };

  void PassTime() {
    const auto ns = static_cast<int64_t>(random_() % 50 == 0 ? random_() : random_() % 1000);
    std::map<size_t, Scope*> newest;
    for (Scope* scope : open_) {
      if (!scope->is_detached) newest[scope->thread] = scope;
    }
    for (const auto& [thread, scope] : newest) scope->self_ns += ns;
    At(now_ns_ += ns);
  }

  void Begin(size_t thread) {
    Scope& scope = *scopes_.emplace_back(std::make_unique<Scope>());
    scope.name = std::string(1, static_cast<char>('a' + random_() % 4));
    scope.thread = thread;
    scope.begin_ns = now_ns_;
    scope.is_detached = random_() % 10 == 0;
    const bool has_args = random_() % 10 == 0;
    threads_[thread]->Do([&] {
      scope.event.emplace(scope.name);
      if (has_args) scope.event->AddArgs({{"key", 1}});
      if (scope.is_detached) scope.event->Detach();
    });
    open_.push_back(&scope);
  }

  std::mt19937 random_;
  int64_t now_ns_ = 0;
  std::array<std::unique_ptr<Helper>, 3> threads_;
  std::vector<std::unique_ptr<Scope>> scopes_;  // By begin time.
  std::vector<Scope*> open_;
};

Figures FiguresOf(const Profile& profile) {
  Figures figures;
  for (const ScopeStats& stats : profile.Scopes()) {
    figures[stats.name] = {static_cast<int64_t>(stats.calls),
                           stats.total_ns,
                           stats.sum_ns,
                           stats.self_ns,
                           stats.min_ns,
                           stats.max_ns};
  }
  return figures;
}

using Model = RecordingTest;

TEST_F(Model, AgreesInEveryModeAndThroughFiles) {
  const std::array<Options, 4> ways = {Injected(Mode::kTrace), Injected(Mode::kRing),
                                       Injected(Mode::kSummary),
                                       Injected(Mode::kTrace, dir_ / "live.stint")};
  for (uint32_t seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    At(0);
    Program program(seed);
    MustStart(ways.at(seed % ways.size()));
    for (int step = 0; step < 2000; ++step) program.Step();
    EXPECT_EQ(FiguresOf(Snapshot()), program.Expected());
    for (int step = 0; step < 2000; ++step) program.Step();

    const Profile profile = Stop();
    ASSERT_TRUE(profile.Save(dir_ / "saved.stint").ok());
    for (const Profile& each : {profile, Profile::Load(dir_ / "saved.stint")}) {
      EXPECT_EQ(FiguresOf(each), program.Expected());
      EXPECT_EQ(each.unfinished(), program.unfinished());
      EXPECT_FALSE(each.incomplete());
    }
  }
}

}  // namespace
}  // namespace stint::test
