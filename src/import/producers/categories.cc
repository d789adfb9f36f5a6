#include "import/producers/categories.h"

#include <unordered_map>

#include "base/text/text.h"
#include "trace/model/chrome_names.h"
#include "trace/model/communication.h"

namespace stint {
namespace {

using Type = TracerEventType;
using CategoryTable = std::unordered_map<std::string_view, Category>;

CategoryTable MakeCategoryTable() {
  CategoryTable table;
  for (size_t value = 0; value < kTypeCount; ++value) {
    table[chrome::CategoryOf(static_cast<Type>(value))].type = static_cast<Type>(value);
  }
  for (const auto& [name, type] : {std::pair("cpu_op", Type::Operator),
                                   {"Operator", Type::Operator},
                                   {"user_annotation", Type::UserDefined},
                                   {"python_function", Type::PythonOp}}) {
    table[name].type = type;
    table[name].is_kinetos = true;
  }
  for (const char* name :
       {"cuda_runtime", "cuda_driver", "xpu_runtime", "xpu_driver", "mtia_runtime",
        "privateuse1_runtime", "privateuse1_driver", "Runtime"}) {
    table[name].use = Category::kRuntimeCall;
  }
  const auto add_op = [&table](std::string_view name, DeviceOpKind kind) {
    table[name].use = Category::kDeviceOp;
    table[name].op_kind = kind;
  };
  for (size_t kind = 0; kind < kDeviceOpKindCount; ++kind) {
    add_op(chrome::kOpCategories[kind], static_cast<DeviceOpKind>(kind));
  }
  add_op("Kernel", DeviceOpKind::kKernel);
  add_op("Memcpy", DeviceOpKind::kMemcpy);
  add_op("Memset", DeviceOpKind::kMemset);
  add_op("cuda_profiler_range", DeviceOpKind::kAnnotation);
  add_op("cuda_event", DeviceOpKind::kSync);
  for (const char* name : {"kernel", "Kernel", "Memcpy", "Memset", "Runtime", "async"}) {
    table[name].is_common_word = true;
  }
  for (const char* name : {"ac2g", "async_cpu_to_gpu", "async_gpu", "async"}) {
    table[name].use = Category::kLaunchFlow;
  }
  return table;
}

Category UnknownCategory() {
  Category category;
  category.is_known = false;
  return category;
}

Category Lookup(std::string_view name) {
  static const CategoryTable kTable = MakeCategoryTable();
  const auto found = kTable.find(name);
  return found == kTable.end() ? UnknownCategory() : found->second;
}

}  // namespace

Category CategoryOf(const RawEvent& event) {
  const Category category = Lookup(event.main.category.text);
  if (!category.is_common_word) return category;
  const bool is_of_gpu =
      category.use == Category::kLaunchFlow
          ? event.main.name.text == "launch"
          : event.args["correlation"].is_present() ||
                (category.use == Category::kDeviceOp &&
                 (event.args["stream"].is_present() || event.args["device"].is_present()));
  return is_of_gpu ? category : UnknownCategory();
}

TracerEventType TypeOf(const Category& category, std::string_view name) {
  // PyTorch without Kineto writes no categories.
  if (!category.is_kinetos && category.is_known) return category.type;
  if (category.type == Type::PythonOp) return category.type;
  if (StartsWith(name, "aten::")) return category.is_known ? category.type : Type::Operator;
  if (name == "ProfilerStep" || StartsWith(name, "ProfilerStep#")) return Type::ProfileStep;
  if (StartsWith(name, "autograd::engine::evaluate_function")) return Type::Backward;
  if (StartsWith(name, "Optimizer.") && name.find('#') != std::string_view::npos)
    return Type::Optimization;
  if (StartsWith(name, "enumerate(DataLoader)")) return Type::Dataloader;
  if (IsTorchCollective(name)) return Type::Communication;
  return category.type;
}

TracerEventType TypeOfUncategorized(std::string_view name) {
  return TypeOf(UnknownCategory(), name);
}

bool IsBookkeeping(const RawEvent& event) {
  return (StartsWith(event.main.name.text, "Total ") && event.args["avg ms"].is_present()) ||
         (event.main.category.text == "Trace" && event.args["Op count"].is_present());
}

bool IsHeaderOfClang(const RawEvent& event) {
  return event.main.category.text == "Source" && event.main.name.text == "Source";
}

EventRole RoleNamed(std::string_view name) {
  for (const EventRole role : {EventRole::kInnerOp, EventRole::kUniqueOp, EventRole::kSpecial}) {
    if (!name.empty() && name == RoleName(role)) return role;
  }
  return EventRole::kOrdinary;
}

TracerEventType TypeNamed(std::string_view category) { return Lookup(category).type; }

}  // namespace stint
