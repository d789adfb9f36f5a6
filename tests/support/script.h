// For tests that feed the event stream directly.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "analysis/summary/summary_builder.h"
#include "base/os/stream_io.h"
#include "trace/file/file_reader.h"
#include "trace/file/file_writer.h"
#include "trace/model/site_table.h"
#include "trace/model/stream.h"

namespace stint::test {

// A stream with one thread, "main", and sites by name.
class Stage {
 public:
  explicit Stage(Sink& sink, const RecordingInfo& info = {Mode::kTrace, 42, "host", "app", 0, 0})
      : stream(sink, info, 1024), track(&stream.AddThread({1, 42, "main"})) {}

  const Site& SiteOf(const std::string& name, TracerEventType type = TracerEventType::UserDefined,
                     EventRole role = EventRole::kOrdinary) {
    return *sites_.FindOrAdd(name, Site{{}, type, role}.kind());
  }
  void Begin(const Site& site, int64_t ns) { stream.Begin(*track, site, ns, 0); }
  void Begin(const std::string& name, int64_t ns) { Begin(SiteOf(name), ns); }
  void End(int64_t ns) { stream.End(*track, ns); }
  template <typename NameOrSite>
  void Call(const NameOrSite& what, int64_t begin_ns, int64_t end_ns) {
    Begin(what, begin_ns);
    End(end_ns);
  }

  Stream stream;
  Track* track;
  Ending ending;

 private:
  SiteTable sites_;
};

class Script final : public Source {
 public:
  explicit Script(std::function<void(Stage&)> play) : play_(std::move(play)) {}

  void Replay(Sink& sink) const override {
    Stage stage(sink);
    play_(stage);
    stage.stream.Finish(stage.ending);
  }

 private:
  std::function<void(Stage&)> play_;
};

// The bytes of a .stint file, handed over a few at a time as a pipe would.
class Bytes final : public Source {
 public:
  explicit Bytes(std::string bytes) : bytes_(std::move(bytes)) {}

  void Replay(Sink& sink) const override {
    Input input(bytes_);
    ReadStintFile(input, "the file", sink);
  }

  class Input final : public ByteInput {
   public:
    explicit Input(std::string_view rest) : rest_(rest) {}
    size_t Read(char* buffer, size_t size) override {
      const size_t count = rest_.copy(buffer, std::min<size_t>(size, 1000));
      rest_.remove_prefix(count);
      return count;
    }

   private:
    std::string_view rest_;
  };

 private:
  std::string bytes_;
};

inline std::string Encode(const Source& source) {
  StringOutput output;
  FileWriter writer(output);
  source.Replay(writer);
  return output.text();
}

inline Summary Summarized(const Source& source) { return Summarize(source, size_t{16} << 20); }

}  // namespace stint::test
