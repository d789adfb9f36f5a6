#include "render/export.h"

#include <fmt/core.h>

#include "analysis/summary/summary_builder.h"
#include "base/error.h"
#include "base/os/closed_in_child.h"
#include "base/os/output_file.h"
#include "render/chrome/chrome_writer.h"
#include "render/report.h"
#include "trace/file/file_writer.h"
#include "trace/model/ring_and_summary.h"

namespace stint {

void Export(const Source& source, OutputFormat format, ByteOutput& output, size_t summary_bytes) {
  if (format == OutputFormat::kStint) {
    FileWriter writer(output);
    source.Replay(writer);
  } else if (format == OutputFormat::kChromeJson) {
    ChromeWriter writer(output);
    source.Replay(writer);
  } else {
    const auto* const both = dynamic_cast<const RingAndSummary*>(&source);
    const auto* const summary = dynamic_cast<const Summary*>(both ? &both->statistics() : &source);
    output.Write(summary ? RenderText(*summary, {})
                         : RenderText(Summarize(source, summary_bytes), {}));
  }
}

std::string ExportToFile(const Source& source, const std::string& path, size_t summary_bytes,
                         Access access) {
  const std::optional<OutputFormat> format = FormatOfPath(path);
  if (!format) {
    throw Failure(fmt::format("cannot write {}: its name must end in .json, .stint or .txt", path));
  }
  return ExportToFile(source, *format, path, summary_bytes, access);
}

std::string ExportToFile(const Source& source, OutputFormat format, const std::string& path,
                         size_t summary_bytes, Access access) {
  OutputFile file(path, access);
  const ClosedInChild closed_in_child(*file.file());
  try {
    Export(source, format, file, summary_bytes);
    file.Commit();
  } catch (...) {
    file.Discard();
    throw;
  }
  return file.path();
}

}  // namespace stint
