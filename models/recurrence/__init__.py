"""A dancer's GRUs, with their backward pass written out.

Autograd takes each weight's gradient frame by frame, which moves the whole matrix through memory
every time. Here the loop carries only the states; all that concerns weights is one product after
it. On a GPU the whole loop is one kernel.
"""
