break add.py:13 if pid == 2
run
print mask.sum()
print n - pid * BLOCK
