// Lets a case hold a thread inside a call of the library, wherever that asks for memory.
#pragma once

// `hold` runs before each later malloc of the calling thread, but not before its own. The memory comes full
// of junk, so that a pointer which is not yet set leads nowhere. Null ends that.
extern "C" void rmaguard_injector_before_allocations(void (*hold)());
