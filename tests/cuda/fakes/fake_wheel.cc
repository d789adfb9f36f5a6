// Three libraries, as far as the loader sees them: an old CUPTI, a new one, and a libtorch that
// needs the new one.

extern "C" {

int FunctionOfNewCupti();

#if defined(NEW_CUPTI)
int FunctionOfNewCupti() { return 0; }
#elif defined(TORCH)
int FunctionOfTorch() { return FunctionOfNewCupti(); }
#endif
}
