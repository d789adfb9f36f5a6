#include "cli/output/export_target.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <optional>

#include "base/error.h"
#include "base/text/text.h"
#include "cli/output/console.h"
#include "cli/output/export_files.h"
#include "cli/output/gzip_output.h"
#include "render/chrome/chrome_writer.h"
#include "render/csv/event_table.h"
#include "render/export.h"
#include "render/perfetto/perfetto_writer.h"
#include "render/stacks/stack_exports.h"

namespace stint {
namespace {

template <OutputFormat kFormat>
void WriteLibraryFormat(const Source& source, ByteOutput& output) {
  Export(source, kFormat, output, kCommandSummaryBytes);
}

enum class Gzip : uint8_t { kOptional, kAlways, kNever };

struct ExportFormat {
  std::string_view ending;
  void (*write)(const Source&, ByteOutput&);
  Gzip gzip;
  bool is_text;
};

constexpr std::array<ExportFormat, 10> kExportFormats = {{
    {".json", WriteLibraryFormat<OutputFormat::kChromeJson>, Gzip::kOptional, true},
    {".pftrace", WritePerfetto, Gzip::kOptional, false},
    {".perfetto-trace", WritePerfetto, Gzip::kOptional, false},
    {".perfetto", WritePerfetto, Gzip::kOptional, false},
    {".pprof", WritePprof, Gzip::kAlways, false},
    {".pb.gz", WritePprof, Gzip::kAlways, false},
    {".folded", WriteFoldedStacks, Gzip::kOptional, true},
    {".csv", WriteEventTable, Gzip::kOptional, true},
    {".txt", WriteLibraryFormat<OutputFormat::kText>, Gzip::kOptional, true},
    {".stint", WriteLibraryFormat<OutputFormat::kStint>, Gzip::kNever, false},
}};

struct Encoding {
  const ExportFormat* format;
  bool is_gzipped;
};

std::optional<Encoding> EncodingOfName(std::string_view path) {
  const std::string name = AsciiLower(path);
  for (const ExportFormat& format : kExportFormats) {
    if (EndsWith(name, format.ending)) return Encoding{&format, format.gzip == Gzip::kAlways};
    if (format.gzip != Gzip::kNever && EndsWith(name, std::string(format.ending) + ".gz")) {
      return Encoding{&format, true};
    }
  }
  return std::nullopt;
}

Encoding ChooseEncoding(const std::string& output, const std::string& word) {
  if (!word.empty()) {
    if (const std::optional<Encoding> named = EncodingOfName("." + word)) return *named;
    throw Failure(
        fmt::format("--format cannot be \"{}\": it must be one of json, perfetto, pprof, folded, "
                    "csv, txt, stint, or any but the last with .gz",
                    word));
  }
  if (const auto own = EncodingOfName(output == "-" ? ".json" : output)) return *own;
  throw Failure(
      fmt::format("cannot write {}: its name must end in .json, .pftrace, .pprof, .folded, .csv, "
                  ".txt or .stint, or any but the last with .gz",
                  output));
}

void WriteEncoded(const Source& source, const Encoding& encoding, ByteOutput& output) {
  if (!encoding.is_gzipped) return encoding.format->write(source, output);
  GzipOutput gzip(output);
  encoding.format->write(source, gzip);
  gzip.Finish();
}

void WriteInParts(const Source& source, const std::string& output, const Encoding& encoding,
                  const ExportOptions& options) {
  if (encoding.format->ending != ".json") throw Failure("--split is for Chrome JSON only");
  if (output == "-") throw Failure("--split writes several files, so -o cannot be -");
  SplitFiles files(output, encoding.is_gzipped, options.inputs);
  ChromeWriter writer(files, options.split_bytes);
  source.Replay(writer);
  files.Commit();
}

}  // namespace

void WriteExport(const Source& source, const std::string& output) {
  WriteExport(source, output, {});
}

void WriteExport(const Source& source, const std::string& output, const ExportOptions& options) {
  const Encoding encoding = ChooseEncoding(output, options.format);
  if (options.split_bytes != 0) return WriteInParts(source, output, encoding, options);
  if (output != "-") {
    WholeFile file(output, options.inputs);
    WriteEncoded(source, encoding, file);
    const std::string written = file.Commit();
    if (written != ResolveOutput(output)) {
      Complain(fmt::format("warning: {} is in use, so the output is {}", output, written));
    }
    return;
  }
  if ((encoding.is_gzipped || !encoding.format->is_text) && isatty(STDOUT_FILENO) != 0) {
    throw Failure("this format is binary, and standard output is a terminal: name a file with -o");
  }
  StandardOutput standard_output;
  WriteEncoded(source, encoding, standard_output);
}

}  // namespace stint
