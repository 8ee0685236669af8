// The mends of files, for each family's list. Each gets a call as those before it have left it.
#pragma once

#include "mends.hpp"

// clang-format off
#define FILE_MENDS                                                                                    \
    /* These see the program's own arguments, and may replace them. */                                \
    KeepColons, TellExternal32, TellMixedRequests, AcceptInternal, FlattenTypes, StartAlone,          \
    CountNothing, JoinBuffer, CountFarOffsets, TellFarOffsets, TellCutRequests, TellUnevenHints,      \
    TellLargePieces, TellUnreadPieces, TellLongPath, TellDeferredPointer, OmpioCollectivesLeak,       \
    SieveUndoesOtherOpen, TellPartialOpen,                                                            \
    /* The end is found in etypes, which the second then converts. */                                 \
    FindTheEnd, CountInEtypes, AllocateInPlace,                                                       \
    /* It writes again once the aggregators are done, which the second waits for. */                  \
    LockAtomicCalls, WaitForAggregators,                                                              \
    /* These move data for the library, and so come before all that go by its calls. */               \
    ReadBeforeSieving, FinishLongReads, ServeRefusedRequests,                                         \
    /* These go by what the library does underneath. */                                               \
    WriteWithoutSieve, ReadWithoutSieve, TellUnlockedWrites, TellStrayPointer, PrivateSemaphore,      \
    TellUnlockedAtomics, CountWhatIsThere, StopAtEnd, ReportFailedReads,                              \
    /* One unit, around the ledger. What the last has made good, the others need not report. */       \
    CloseErrorLost, FailAtExit, ReportLostWrites, FinishWrites
// clang-format on

namespace shim {

template <typename... Each>
struct AnyAwake {
    static bool holds() { return (is_awake<Each>() | ...); }
};

}  // namespace shim
