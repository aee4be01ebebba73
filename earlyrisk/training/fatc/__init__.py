"""DNN-FATC (Shen et al., IJCAI 2018): a model for a platform with few labels, from one with many.

`alignment` is FNA, `conversion` is DFC, and `methods` adds FC and the rest of Table 3.
"""
