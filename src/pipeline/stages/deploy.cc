// Waits for the worker. The reconciler starts it on seeing that a submission has come this far.
#include "pipeline/stage.h"

namespace joust {

Result<> DeployStage(Work& work) {
  work.shop.reconciler.Wake();
  work.Show({"Loading the model", 0, 1});
  JOUST_TRY(work.AwaitWorker());
  work.Say("The worker has loaded the model.");
  return {};
}

}  // namespace joust
