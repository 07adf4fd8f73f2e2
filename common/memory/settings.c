#include <firebreak/settings.h>

struct fb_allocator_settings fb_allocator_defaults(void)
{
    return (struct fb_allocator_settings){
        .backend = fb_backend_at(0), .heap = fb_heap_defaults(), .release_after = 10000};
}
