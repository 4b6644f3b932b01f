#pragma once

// Brings a call's sample_report to Python.

#include "export.hpp"

namespace native {

/// Room for a report that the executor can write and, after wait_for(), the host can read.
mk::status report_slot(const mk::cpu& executor, mk::sample_report** slot);
inline mk::status wait_for(const mk::cpu& /*executor*/, const mk::sample_report* /*slot*/) { return {}; }

#if defined(__CUDACC__)
mk::status report_slot(const mk::gpu& executor, mk::sample_report** slot);
mk::status wait_for(const mk::gpu& executor, const mk::sample_report* slot);
#endif

/// Runs `launch(report)`, waits for the report, and replies with the samples needed, the rays that each limit
/// cut short, the invalid rays and the longest ray. The call's other outputs may still be under way.
template <class Executor, class Launch>
mk::status await_report(const Executor& executor, reply out, Launch launch) {
  mk::sample_report* report = nullptr;
  MARCHKIT_TRY(report_slot(executor, &report));
  const mk::status launched = launch(report);
  if (!launched.ok()) {
    // A kernel that did start must not write into the next call's report.
    static_cast<void>(executor.synchronize());
    return launched;
  }
  MARCHKIT_TRY(wait_for(executor, report));
  out.values[0] = report->samples_needed;
  out.values[1] = report->rays_at_step_limit;
  out.values[2] = report->rays_at_precision_limit;
  out.values[3] = report->invalid_rays;
  out.values[4] = report->longest_ray;
  if (report->samples_needed <= mk::limits::samples) return {};
  mk::status refusal;
  refusal.code = mk::error_code::limit_exceeded;
  refusal.argument = "the batch";
  refusal.reason = "has too many samples";
  refusal.expected = mk::limits::samples;
  refusal.actual = report->samples_needed;
  return refusal;
}

}  // namespace native
