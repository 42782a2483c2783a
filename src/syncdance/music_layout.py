"""Where each of the paper's music features stands in a frame's vector."""

N_MFCC, N_PITCHES, N_TEMPO_LAGS = 20, 12, 384

MFCC = slice(0, N_MFCC)
MFCC_DELTA = slice(MFCC.stop, MFCC.stop + N_MFCC)
CHROMA = slice(MFCC_DELTA.stop, MFCC_DELTA.stop + N_PITCHES)
TEMPOGRAM = slice(CHROMA.stop, CHROMA.stop + N_TEMPO_LAGS)
ONSET = TEMPOGRAM.stop
N_FEATURES = ONSET + 1
