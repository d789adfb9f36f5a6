#include <climits>
#include <memory>

#include "cli/commands/command_line.h"
#include "cli/commands/ctl.h"

namespace stint {

void AddControlCommand(CLI::App& app) {
  const auto owner = std::make_shared<ControlRequest>();
  ControlRequest& request = *owner;
  CLI::App& ctl = *app.add_subcommand("ctl", "Control a running program that has --stint_control");
  ctl.add_option("PID", request.pid, "Its process id")
      ->required()
      ->type_name("")
      ->check(CLI::Range(1, INT_MAX).description(""));
  ctl.add_option("--dir", request.folder, "Its --stint_control_dir. Also STINT_CONTROL_DIR")
      ->type_name("DIR");
  ctl.add_option("--timeout", request.timeout, "How long to wait for an answer (60s)")
      ->type_name("TIME");
  ctl.require_subcommand(0, 1);
  const auto add = [&](const std::string& name, const std::string& help) -> CLI::App& {
    return *ctl.add_subcommand(name, help)->fallthrough()->callback([&request, name] {
      request.command = name;
    });
  };
  const auto add_settings = [&request](CLI::App& command) {
    return command
        .add_option("SETTING", request.settings,
                    "A flag's name without stint_, and a value: level=2")
        ->type_name("");
  };
  const auto add_output = [&request](CLI::App& command) {
    return command.add_option("-o,--output", request.output, "NAME.stint, NAME.json or NAME.txt")
        ->type_name("OUT");
  };
  add("status", "Show what it records (the default)");
  add_settings(add("start", "Start recording, in its last mode or as a ring"));
  add("stop", "Finish the recording; print it if it has no output");
  add_settings(add("set", "Change the mode, level, gpu or any other setting"))->required();
  CLI::App& capture = add("capture", "Keep every event for a time, beside what it does");
  capture.add_option("TIME", request.duration, "Such as 500ms or 5s")->required()->type_name("");
  add_output(capture);
  add_settings(capture);
  add_output(add("dump", "Save what it has recorded, and let it go on"))->required();
  AddFormatOption(add("threads", "Show each thread's open scopes"), request.report.options.format);
  AddReportOptions(add("report", "Show where the time has gone so far, as `stint report` does"),
                   request.report);
  AddWhyOptions(add("why", "Explain its slow calls so far, as `stint why` does"), request.why);
  add("metrics", "Show its counters and metrics");
  ctl.footer(
      "Examples:\n"
      "  stint ctl 4242 threads\n"
      "  stint ctl 4242 report --last 60s --slowest 5\n"
      "  stint ctl 4242 set level=2 trigger=request:20ms\n"
      "  stint ctl 4242 capture 5s -o now.stint level=2\n"
      "  stint ctl 4242 dump -o ring.stint");
  request.command = "status";
  ctl.callback([owner] { RunControl(*owner); });
}

}  // namespace stint
