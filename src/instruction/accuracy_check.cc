#include "instruction/accuracy_check.h"

#include <fmt/core.h>

#include <cstring>
#include <iomanip>
#include <locale>
#include <sstream>

namespace stint {
namespace {

// The instruction's stream is of no use on another device.
void* StreamForTensor(const Tensor& tensor, const DeviceContext& context) {
  const Place& place = tensor.place();
  return place.type == context.place.type && place.device == context.place.device ? context.stream
                                                                                  : nullptr;
}

template <typename T>
T LoadElement(const char* bytes) {
  T element;
  std::memcpy(static_cast<void*>(&element), bytes, sizeof element);
  return element;
}

// Each format gets the digits that tell all of its values apart.
std::ostream& PrintElement(std::ostream& out, DataType type, const char* bytes) {
  switch (type) {
    case DataType::kFloat:
      return out << std::setprecision(9) << LoadElement<float>(bytes);
    case DataType::kDouble:
      return out << std::setprecision(17) << LoadElement<double>(bytes);
    case DataType::kFloat16:
      return out << std::setprecision(5) << LoadElement<Float16>(bytes).ToFloat();
    case DataType::kBFloat16:
      return out << std::setprecision(4) << LoadElement<BFloat16>(bytes).ToFloat();
    case DataType::kInt8:
      return out << int{LoadElement<int8_t>(bytes)};
    case DataType::kInt16:
      return out << LoadElement<int16_t>(bytes);
    case DataType::kInt32:
      return out << LoadElement<int32_t>(bytes);
    case DataType::kInt64:
      return out << LoadElement<int64_t>(bytes);
    case DataType::kBool:
    case DataType::kUint8:
      return out << int{LoadElement<uint8_t>(bytes)};
    case DataType::kUint16:
      return out << LoadElement<uint16_t>(bytes);
    case DataType::kUint32:
      return out << LoadElement<uint32_t>(bytes);
    case DataType::kUint64:
      return out << LoadElement<uint64_t>(bytes);
  }
  return out;
}

std::string ElementsText(const Tensor& tensor, size_t begin, size_t end, void* stream) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << std::showpoint;
  const size_t width = SizeOf(tensor.dtype());
  const char* separator = "";
  VisitElements(tensor, begin, end, stream, [&](const char* piece, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      PrintElement(out << std::exchange(separator, ", "), tensor.dtype(), piece + i * width);
    }
    return true;
  });
  return out.str();
}

const char* VerdictOf(const ElementFacts& facts) {
  if (facts.first_nan < facts.first_inf) return "NaN";
  if (facts.first_inf != kNoElement) return "Inf";
  if (facts.all_zero) return "Zero";
  return facts.all_one ? "One" : "OK";
}

}  // namespace

std::string DescribeArgument(const Value& value, int count, const DeviceContext& context) {
  if (value.kind() == Value::Kind::kPointer) {
    return fmt::format("dtype=void*, shape={{}}, data=[{}], OK", value.pointer());
  }
  const Tensor tensor = detail::Internals::ElementsOf(value);
  void* const stream = StreamForTensor(tensor, context);
  const size_t size = tensor.size();
  constexpr size_t kDefaultCount = 5;
  const size_t ends = count < 0 ? size : count == 0 ? kDefaultCount : static_cast<size_t>(count);
  const std::string data = size <= 2 * ends ? ElementsText(tensor, 0, size, stream)
                                            : ElementsText(tensor, 0, ends, stream) + ", ... , " +
                                                  ElementsText(tensor, size - ends, size, stream);
  return fmt::format("dtype={}, shape={}, data=[{}], {}", DataTypeName(tensor.dtype()),
                     detail::ShapeText(tensor.shape()), data,
                     VerdictOf(ScanElements(tensor, stream)));
}

ElementFacts FindNonFinite(const Value& value, const DeviceContext& context,
                           const std::vector<char>& before) {
  if (value.kind() == Value::Kind::kPointer) return {};
  const Tensor tensor = detail::Internals::ElementsOf(value);
  if (!IsFloatingPoint(tensor.dtype())) return {};
  void* const stream = StreamForTensor(tensor, context);
  return before.empty() ? ScanElements(tensor, stream)
                        : ScanChangedElements(tensor, before, stream);
}

OldOutput PrepareOutput(const Value& value, const DeviceContext& context, NonFiniteKinds marks) {
  const ElementFacts facts = FindNonFinite(value, context, {});
  if (facts.first_nan == kNoElement && facts.first_inf == kNoElement) return {};
  const Tensor tensor = detail::Internals::ElementsOf(value);
  void* const stream = StreamForTensor(tensor, context);
  std::vector<char> elements = CopyElements(tensor, stream);
  if (!(marks.nan || marks.inf) || value.kind() != Value::Kind::kTensor) {
    return {std::move(elements), {}};
  }
  std::vector<char> marked = MarkNonFinite(tensor, elements, marks, stream);
  return {std::move(marked), std::move(elements)};
}

void RestoreOutput(const Value& value, const DeviceContext& context, const OldOutput& old) {
  if (old.unmarked.empty()) return;
  Unmark(value.tensor(), old.elements, old.unmarked, StreamForTensor(value.tensor(), context));
}

}  // namespace stint
