#include "module_paths.h"

#include <algorithm>
#include <map>
#include <memory>
#include <unordered_set>
#include <vector>

#include "weak_table.h"

namespace stint::python {
namespace {

struct ModulePlace {
  std::string path;
  const PyObject* holder = nullptr;        // Only compared, since it may be gone.
  std::shared_ptr<const bool> claim = {};  // An outermost module's, on its name.
};
using ModulePlaces = WeakTable<ModulePlace>;

// Names all that the module holds, at any depth, except what already has a place elsewhere.
void NameWhatIsHeldBy(PyObject* top) {
  std::unordered_set<PyObject*> seen = {top};
  std::vector<Reference> holders;
  holders.emplace_back(Py_NewRef(top));
  for (size_t next = 0; next < holders.size(); ++next) {
    PyObject* const holder = holders[next].get();
    const Reference modules = PlainAttribute(holder, "_modules");
    // A copy, since any allocation may run a finaliser that changes the dictionary.
    const Reference items(modules && PyDict_Check(modules.get()) ? PyDict_Items(modules.get())
                                                                 : nullptr);
    for (Py_ssize_t index = 0; items && index < PyList_Size(items.get()); ++index) {
      PyObject* const item = PyList_GetItem(items.get(), index);
      PyObject* const held = PyTuple_GetItem(item, 1);
      ModulePlace* const place = seen.insert(held).second ? ModulePlaces::FindOrAdd(held) : nullptr;
      if (place == nullptr || (place->holder != nullptr && place->holder != holder)) continue;
      *place = {ModulePlaces::Find(holder)->path + '.' + TextOf(PyTuple_GetItem(item, 0)), holder};
      holders.emplace_back(Py_NewRef(held));
    }
  }
  PyErr_Clear();
}

// "Net", or "Net#2" while another outermost module has that name, and so on.
void NameOutermost(const std::string& class_name, ModulePlace& place) {
  constexpr size_t kMostNamesakes = 32;  // The rest share one more name.
  static auto& claims_by_class = *new std::map<std::string, std::vector<std::weak_ptr<const bool>>>;
  std::vector<std::weak_ptr<const bool>>& claims = claims_by_class[class_name];
  claims.resize(kMostNamesakes);
  const auto unclaimed =
      std::find_if(claims.begin(), claims.end(), [](const auto& claim) { return claim.expired(); });
  if (unclaimed != claims.end()) *unclaimed = place.claim = std::make_shared<const bool>();
  place.path = class_name;
  if (unclaimed != claims.begin())
    place.path += '#' + std::to_string(unclaimed - claims.begin() + 1);
}

const ModulePlace* LearnPlace(PyObject* module, PyObject* caller) {
  // It may have been added since its caller was named.
  if (ModulePlaces::Find(caller) != nullptr) NameWhatIsHeldBy(caller);
  ModulePlace* const place = ModulePlaces::FindOrAdd(module);
  if (place == nullptr || !place->path.empty()) return place;
  NameOutermost(TextOf(Reference(PyType_GetName(Py_TYPE(module))).get()), *place);
  NameWhatIsHeldBy(module);
  return place;
}

}  // namespace

const std::string& PathOfModule(PyObject* module, PyObject* caller) noexcept {
  static const std::string unknown = "Module";
  const ModulePlace* place = ModulePlaces::Find(module);
  try {
    if (place == nullptr) place = LearnPlace(module, caller);
  } catch (const std::bad_alloc&) {
    // It goes unnamed.
  }
  return place == nullptr ? unknown : place->path;
}

}  // namespace stint::python
