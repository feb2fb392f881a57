# Builds Lua and its driver file by file, as an ordinary project would. Set LUA to Lua's folder and DRIVER to lua.c.
CFLAGS = -O2 -g
override CPPFLAGS += -MMD -I$(LUA)
VPATH = $(LUA) $(dir $(DRIVER))
OBJECTS = $(patsubst %.c,%.o,$(notdir $(wildcard $(LUA)/*.c) $(DRIVER)))

lua: $(OBJECTS)
	$(CC) $(LDFLAGS) $^ -lm -o $@

-include $(OBJECTS:.o=.d)
