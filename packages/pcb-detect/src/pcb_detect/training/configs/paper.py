"""The network of Wang, Li, Xie and Yu: Cascade R-CNN on ResNet-50, with an FPN that is then balanced.

Their schedule is 50 epochs of 1,109 pictures, which `--steps 27725` gives at two pictures a step.
"""

trace_px = 7.0
levelled = False
imagenet = "timm/resnet50.a1_in1k"
pictures = dict(count=2, side=256, mosaic=False)
schedule = dict(shares=(0, 0.1, 0.8, 0.8, 0.9, 0.9, 1), factors=(0.001, 1, 1, 0.1, 0.1, 0.01, 0.01))
optim_wrapper = dict(
    optimizer=dict(type="SGD", lr=0.0025, momentum=0.9, weight_decay=1e-4), clip_grad=dict(max_norm=35)
)

model = dict(
    type="CascadeRCNN",
    data_preprocessor=dict(
        type="DetDataPreprocessor", mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375], pad_size_divisor=64
    ),
    backbone=dict(type="ResNet", depth=50, frozen_stages=1, norm_eval=True),
    neck=[
        dict(type="FPN", in_channels=[256, 512, 1024, 2048], out_channels=256, num_outs=5),
        dict(type="BFP", in_channels=256, num_levels=5, refine_level=0, refine_type=None),
    ],
    rpn_head=dict(
        type="RPNHead",
        in_channels=256,
        feat_channels=256,
        anchor_generator=dict(type="AnchorGenerator", scales=[8], ratios=[0.5, 1, 2], strides=[4, 8, 16, 32, 64]),
        bbox_coder=dict(type="DeltaXYWHBBoxCoder"),
        loss_cls=dict(type="CrossEntropyLoss", use_sigmoid=True),
        loss_bbox=dict(type="SmoothL1Loss", beta=1 / 9),
    ),
    roi_head=dict(
        type="CascadeRoIHead",
        num_stages=3,
        stage_loss_weights=[1, 0.5, 0.25],
        bbox_roi_extractor=dict(
            type="SingleRoIExtractor",
            roi_layer=dict(type="RoIAlign", output_size=7, sampling_ratio=0, use_torchvision=True),
            out_channels=256,
            featmap_strides=[4, 8, 16, 32],
        ),
        bbox_head=[
            dict(
                type="Shared2FCBBoxHead",
                in_channels=256,
                fc_out_channels=1024,
                roi_feat_size=7,
                num_classes=6,
                bbox_coder=dict(type="DeltaXYWHBBoxCoder", target_stds=[spread, spread, 2 * spread, 2 * spread]),
                reg_class_agnostic=True,
                loss_cls=dict(type="CrossEntropyLoss"),
                loss_bbox=dict(type="SmoothL1Loss", beta=1.0),
            )
            for spread in (0.1, 0.05, 0.033)
        ],
    ),
    train_cfg=dict(
        rpn=dict(
            assigner=dict(type="MaxIoUAssigner", pos_iou_thr=0.7, neg_iou_thr=0.3, min_pos_iou=0.3),
            sampler=dict(type="RandomSampler", num=256, pos_fraction=0.5, add_gt_as_proposals=False),
            allowed_border=0,
            pos_weight=-1,
        ),
        rpn_proposal=dict(nms_pre=2000, max_per_img=2000, nms=dict(type="nms", iou_threshold=0.7), min_bbox_size=0),
        rcnn=[
            dict(
                assigner=dict(type="MaxIoUAssigner", pos_iou_thr=least, neg_iou_thr=least, match_low_quality=False),
                sampler=dict(type="RandomSampler", num=512, pos_fraction=0.25, add_gt_as_proposals=True),
                pos_weight=-1,
            )
            for least in (0.5, 0.6, 0.7)
        ],
    ),
    test_cfg=dict(
        rpn=dict(nms_pre=1000, max_per_img=1000, nms=dict(type="nms", iou_threshold=0.7), min_bbox_size=0),
        rcnn=dict(score_thr=0.05, nms=dict(type="nms", iou_threshold=0.5), max_per_img=100),
    ),
)
