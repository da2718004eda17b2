// Experiments in JSON.
#pragma once

#include "base/json.h"
#include "control/experiment/experiment_report.h"
#include "control/experiment/metric_event.h"

namespace joust::control {

// Reads name, arms and duration, and reports all faults in one message.
Result<Experiment> ParseExperiment(const Json& body);
Result<MetricEvent> ParseMetricEvent(const Json& body);  // Without its experiment, owner and time.

Json ToJson(std::span<const Arm> arms);
std::vector<Arm> ArmsFrom(const Json& json);  // Reads what ToJson() wrote.

Json ToJson(const Experiment& experiment);
Json ToJson(const Experiment& experiment, const ExperimentReport& report);

}  // namespace joust::control
