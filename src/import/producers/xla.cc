#include "import/producers/xla.h"

#include "base/text/text.h"

namespace stint {

std::string_view XlaDeviceIn(std::string_view process) {
  for (const std::string_view mark : {"/device:GPU:", "/device:"}) {
    const size_t found = process.find(mark);
    if (found != std::string_view::npos) return process.substr(found + mark.size());
  }
  return {};
}

bool IsXlaProcess(std::string_view process) {
  // TensorFlow's older timelines name a process "/job:worker/device:CPU:0 Compute".
  return process.find("/host:") != std::string_view::npos ||
         (!XlaDeviceIn(process).empty() && process.find("/job:") == std::string_view::npos);
}

Category XlaCategoryOf(const RawEvent& event, std::string_view process, std::string_view thread) {
  Category category;
  const std::string_view name = event.main.name.text;
  const std::string_view device = XlaDeviceIn(process);
  if (device.empty()) {
    if (StartsWith(name, "$")) category.type = TracerEventType::PythonOp;
    if (event.args["correlation_id"].is_present()) category.use = Category::kRuntimeCall;
    if (event.args["step_num"].is_present()) category.type = TracerEventType::ProfileStep;
    return category;
  }
  // A device's other rows, such as "XLA Modules" and "Steps", show the same work again.
  const bool is_work = StartsWith(device, "TPU") ? thread == "XLA Ops"
                                                 : StartsWith(thread, "Stream") ||
                                                       event.args["kernel_details"].is_present();
  const std::string_view kind = event.args["hlo_category"].text;
  const bool encloses_work = kind == "while" || kind == "conditional" || kind == "call";
  category.use = Category::kDeviceOp;
  if (StartsWith(name, "Memcpy") || StartsWith(kind, "copy-"))
    category.op_kind = DeviceOpKind::kMemcpy;
  if (StartsWith(name, "Memset")) category.op_kind = DeviceOpKind::kMemset;
  if (!is_work || encloses_work) category.op_kind = DeviceOpKind::kAnnotation;
  return category;
}

}  // namespace stint
