// Counters, metrics and the clock.

#include <stint/metrics.h>
#include <stint/testing/fake_clock.h>

#include <array>
#include <cstdint>
#include <string>

#include "arguments.h"
#include "module.h"

namespace stint::python {
namespace {

PyObject* Count(PyObject* /*module*/, PyObject* const* args, Py_ssize_t count) {
  const Reference name(HasArguments(count, 1, 2) ? NewReadableText(args[0]) : nullptr);
  if (!name) return nullptr;
  const int64_t value = count == 2 ? PyLong_AsLongLong(args[1]) : 1;
  if (value == -1 && PyErr_Occurred() != nullptr) return nullptr;
  Counter(ViewOf(name.get())).AddValue(value);
  Py_RETURN_NONE;
}

PyObject* AddMetricSample(PyObject* /*module*/, PyObject* const* args, Py_ssize_t count) {
  static constexpr std::array kFormatters = {&MetricFnValue, &MetricFnBytes, &MetricFnTime};
  const Reference name(HasArguments(count, 2, 3) ? NewReadableText(args[0]) : nullptr);
  double value = 0;
  unsigned char unit = 0;
  if (!name || PyArg_Parse(args[1], "d", &value) == 0 ||
      (count == 3 && PyArg_Parse(args[2], "b", &unit) == 0)) {
    return nullptr;
  }
  if (unit >= kFormatters.size())
    return PyErr_Format(PyExc_ValueError, "%d is no stint.Unit", unit);
  Metric(ViewOf(name.get()), kFormatters[unit]).AddSample(value);
  Py_RETURN_NONE;
}

PyObject* Counters(PyObject* /*module*/, PyObject* /*unused*/) {
  return Catching([] {
    Reference values(PyDict_New());
    MetricsArena::Get()->ForEachCounter([&](const std::string& name, int64_t value) {
      if (values && !SetItem(values.get(), name, PyLong_FromLongLong(value))) values.reset();
    });
    return values.release();
  });
}

PyObject* NewMetricRow(const MetricData& metric) {
  return Py_BuildValue("{sK sd sd sd sd sd sd}", "count",
                       static_cast<unsigned long long>(metric.count), "sum", metric.sum, "min",
                       metric.min, "max", metric.max, "p50", metric.AllTimePercentile(0.5), "p90",
                       metric.AllTimePercentile(0.9), "p99", metric.AllTimePercentile(0.99));
}

PyObject* Metrics(PyObject* /*module*/, PyObject* /*unused*/) {
  return Catching([] {
    Reference rows(PyDict_New());
    MetricsArena::Get()->ForEachMetric([&](const MetricData& metric) {
      if (rows && !SetItem(rows.get(), metric.name, NewMetricRow(metric))) rows.reset();
    });
    return rows.release();
  });
}

PyObject* MetricReport(PyObject* /*module*/, PyObject* /*unused*/) {
  return Catching([] { return NewText(CreateMetricReport()); });
}

PyObject* ResetMetrics(PyObject* /*module*/, PyObject* /*unused*/) {
  return Catching([] {
    MetricsArena::Get()->Reset();
    Py_RETURN_NONE;
  });
}

PyObject* Now(PyObject* /*module*/, PyObject* /*unused*/) { return PyLong_FromLongLong(NowNs()); }

// It is the clock of C++ tests too. None puts the real one back.
PyObject* SetFakeClock(PyObject* /*module*/, PyObject* ns) {
  long long now_ns = 0;
  if (ns != Py_None && PyArg_Parse(ns, "L", &now_ns) == 0) return nullptr;
  testing::FakeClock::Set(now_ns);
  detail::InjectClock(ns != Py_None ? &testing::FakeClock::Now : nullptr);
  Py_RETURN_NONE;
}

}  // namespace

bool AddMetrics(PyObject* module) {
  static PyMethodDef functions[] = {
      {"count", AsMethod(&Count), METH_FASTCALL,
       "count(name, value=1, /)\n--\n\nAdds to a counter."},
      {"sample", AsMethod(&AddMetricSample), METH_FASTCALL,
       "sample(name, value, unit=0, /)\n--\n\nAdds a sample to a metric."},
      {"counters", &Counters, METH_NOARGS, "counters()\n--\n\nEach counter's value."},
      {"metrics", &Metrics, METH_NOARGS,
       "metrics()\n--\n\nEach metric's count, sum, min, max, p50, p90 and p99."},
      {"metric_report", &MetricReport, METH_NOARGS,
       "metric_report()\n--\n\nAll metrics and counters, as text."},
      {"reset_metrics", &ResetMetrics, METH_NOARGS,
       "reset_metrics()\n--\n\nEmpties all counters and metrics."},
      {"now_ns", &Now, METH_NOARGS, nullptr},
      {"set_fake_clock", &SetFakeClock, METH_O, nullptr},
      {}};
  return PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace stint::python
