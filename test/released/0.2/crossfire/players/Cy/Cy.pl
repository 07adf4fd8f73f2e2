password ab/G8gtZdMwak
map /inn
savebed_map /inn
bed_x 1
bed_y 0
lev_array 1
9
6
3
endplst
arch hero
x 1
name Cy
arch coin
nrof 9
end
end
