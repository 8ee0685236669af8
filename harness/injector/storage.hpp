// Makes the storage under one file fail, for this process. Python reaches it through ctypes.
#pragma once

// `step` is one of these, or null to end the fault:
//   "write"  every write fails with `error`; an asynchronous one says so when it is complete
//   "short"  every write of several bytes takes only half of them
//   "sync"   the writes seem to succeed and are lost, as in a cache, and fsync gives `error`
//   "close"  the same, but only close gives `error`
//   "queue"  every asynchronous write is refused with `error`
//   "read"   every read fails with `error`; an asynchronous one says so when it is complete
extern "C" void rmaguard_injector_fail_storage(const char* path, const char* step, int error);

// While this is on, the process can lock no file, as on a mount without locks. Gives how many it has refused.
extern "C" int rmaguard_injector_refuse_locks(bool refuses);

// Calls this once, after the next read of the file that is paced. Null ends the wait.
extern "C" void rmaguard_injector_after_next_read(void (*action)());

// How often the last fault has acted.
extern "C" int rmaguard_injector_storage_faults();

// A slow file takes a millisecond before each write, and four after each read, of the first few since a sync.
// A null path ends it.
extern "C" void rmaguard_injector_pace_storage(const char* path, bool is_slow, bool skips_sync);
