// Sensors, settings and links that a simulated card lacks. Many real cards lack them too, and
// clients expect the answer, so the run stays whole.
#include "cuda/nvml/nvml.h"
#include "metrics/channel.h"

#define REFUSE(name)                                                                               \
    NVML_FUNCTION(name, void) {                                                                    \
        channel_notice(NOTICE_REMARK, #name " is not supported");                                  \
        return NVML_NOT_SUPPORTED;                                                                 \
    }

REFUSE(nvmlDeviceGetArchitecture)
REFUSE(nvmlDeviceGetAutoBoostedClocksEnabled)
REFUSE(nvmlDeviceGetBAR1MemoryInfo)
REFUSE(nvmlDeviceGetBrand)
REFUSE(nvmlDeviceGetClock)
REFUSE(nvmlDeviceGetCpuAffinity)
REFUSE(nvmlDeviceGetCurrPcieLinkGeneration)
REFUSE(nvmlDeviceGetCurrPcieLinkWidth)
REFUSE(nvmlDeviceGetEccMode)
REFUSE(nvmlDeviceGetEnforcedPowerLimit)
REFUSE(nvmlDeviceGetFanSpeed)
REFUSE(nvmlDeviceGetFieldValues)
REFUSE(nvmlDeviceGetGpuFabricInfoV)
REFUSE(nvmlDeviceGetGraphicsRunningProcesses_v3)
REFUSE(nvmlDeviceGetMaxPcieLinkGeneration)
REFUSE(nvmlDeviceGetMaxPcieLinkWidth)
REFUSE(nvmlDeviceGetMigMode)
REFUSE(nvmlDeviceGetNumGpuCores)
REFUSE(nvmlDeviceGetNvLinkCapability)
REFUSE(nvmlDeviceGetNvLinkRemoteDeviceType)
REFUSE(nvmlDeviceGetNvLinkRemotePciInfo_v2)
REFUSE(nvmlDeviceGetNvLinkState)
REFUSE(nvmlDeviceGetP2PStatus)
REFUSE(nvmlDeviceGetPowerManagementLimit)
REFUSE(nvmlDeviceGetPowerManagementLimitConstraints)
REFUSE(nvmlDeviceGetPowerUsage)
REFUSE(nvmlDeviceGetSerial)
REFUSE(nvmlDeviceGetSupportedGraphicsClocks)
REFUSE(nvmlDeviceGetSupportedMemoryClocks)
REFUSE(nvmlDeviceGetTemperature)
REFUSE(nvmlDeviceGetTemperatureV)
REFUSE(nvmlDeviceGetTotalEnergyConsumption)
REFUSE(nvmlDeviceGetUtilizationRates)
REFUSE(nvmlDeviceResetApplicationsClocks)
REFUSE(nvmlDeviceResetGpuLockedClocks)
REFUSE(nvmlDeviceResetMemoryLockedClocks)
REFUSE(nvmlDeviceSetApplicationsClocks)
REFUSE(nvmlDeviceSetCpuAffinity)
REFUSE(nvmlDeviceSetGpuLockedClocks)
REFUSE(nvmlDeviceSetMemoryLockedClocks)
REFUSE(nvmlDeviceSetPersistenceMode)
REFUSE(nvmlDeviceSetPowerManagementLimit)
