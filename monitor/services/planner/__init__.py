"""Planning the double-coding: who is under-checked, what it could catch, and who should code what next."""
