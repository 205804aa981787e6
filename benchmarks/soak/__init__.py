"""Many nights over real repositories while everything goes wrong, judged by records that the desk never sees."""
