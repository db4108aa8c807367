"""Ask/tell algorithms, which maximise a reward over the genes of any genome."""
