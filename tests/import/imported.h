// For tests that import a trace's text.
#pragma once

#include <memory>
#include <string>

#include "import/chrome/chrome_importer.h"
#include "render/report.h"
#include "support/json.h"
#include "support/script.h"

namespace stint::test {

inline std::unique_ptr<ImportedTrace> Imported(const std::string& text,
                                               bool keeps_arguments = true) {
  Bytes::Input input(text);
  ChromeImporter importer(keeps_arguments);
  importer.Read(input, "t.json");
  return importer.Finish();
}

// With every thread's own tables too.
inline std::string WholeReportOf(const Source& source) {
  ReportOptions options;
  options.per_thread = true;
  return RenderJson(Summarized(source), options);
}

inline Json ImportedReport(const std::string& text) {
  return Json::Parse(WholeReportOf(*Imported(text)));
}

inline std::string FirstNotice(const Json& report) { return report["notices"].items.at(0).text; }

}  // namespace stint::test
