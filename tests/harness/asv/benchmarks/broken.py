raise ImportError("it needs a library")
